package writer

import "time"

// An obstacle is why a call does not wait for Redis.
type obstacle int

const (
	none    obstacle = iota
	down             // a write has missed the timeout
	slow             // writes keep taking over a tenth of it
	crowded          // calls through package log are queueing for its mutex
)

// A gate decides which calls wait for Redis: those for which waiting has lately
// been cheap. It has no clock and no lock of its own.
type gate struct {
	timeout   time.Duration
	down      bool
	writes    uint64        // that have succeeded. The first also connects, so its time is held against nobody.
	roundTrip time.Duration // of the last
	restedAt  time.Time     // when pauses will have made up for the slow writes since the last quick one
	log       logQueue
}

// Waiting is cheap, however slow each write, while the pauses between writes are so many times longer.
const cheapPause = 20

// allowance is how long calls wait for slow writes: enough for a short job to store all its lines.
func (g *gate) allowance() time.Duration { return max(time.Second, 4*g.timeout) }

// isSlow reports whether calls have waited out the allowance, beyond what pauses have made up for.
func (g *gate) isSlow(now time.Time) bool { return g.restedAt.Sub(now) > cheapPause*g.allowance() }

func (g *gate) isQuick(d time.Duration) bool { return d <= g.timeout/10 }

// obstacle returns what keeps a call from waiting. An urgent call is at Error or above.
func (g *gate) obstacle(now time.Time, urgent, throughLog bool) obstacle {
	switch {
	case g.down:
		return down
	case !urgent && g.isSlow(now):
		return slow
	case throughLog && g.log.isCrowded():
		return crowded
	}
	return none
}

// wrote takes in a write that succeeded. One that no call waited for is not held
// against Redis, since a process that is short of CPU makes those slow too.
func (g *gate) wrote(took, roundTrip time.Duration, awaited bool, now time.Time) {
	// A write that began in an outage is late, but its last round trip tells how Redis is now.
	if took <= g.timeout || g.isQuick(roundTrip) {
		g.down = false
	}
	switch {
	case g.isQuick(took) || g.writes == 0:
		g.restedAt = time.Time{}
	case awaited:
		rest := max(g.restedAt.Sub(now)+took, 0) + cheapPause*took
		g.restedAt = now.Add(min(rest, cheapPause*(g.allowance()+g.timeout)))
	}
	g.writes, g.roundTrip = g.writes+1, roundTrip
	g.log.payOff(now)
}
