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
	lastEnd   time.Time
	slowFor   time.Duration // that calls have waited, since the last quick write
	log       logQueue
}

// Waiting is cheap, however slow each write, while the pauses between writes are so many times longer.
const cheapPause = 20

// allowance is how long calls wait for slow writes: enough for a short job to store all its lines.
func (g *gate) allowance() time.Duration { return max(time.Second, 4*g.timeout) }

func (g *gate) isQuick(d time.Duration) bool { return d <= g.timeout/10 }

// obstacle returns what keeps a call from waiting. An urgent call is at Error or above.
func (g *gate) obstacle(urgent, throughLog bool) obstacle {
	switch {
	case g.down:
		return down
	case !urgent && g.slowFor > g.allowance():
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
		g.slowFor = 0
	case awaited:
		pause := now.Sub(g.lastEnd) - took
		g.slowFor = max(g.slowFor-pause/cheapPause, 0) + took
	}
	g.writes, g.roundTrip, g.lastEnd = g.writes+1, roundTrip, now
	g.log.drain(now)
}
