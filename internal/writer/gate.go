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
	roundTrip time.Duration // of the last transaction
	slowFor   time.Duration // that calls have waited, since the last quick write
	log       logQueue
}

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
	case throughLog && g.log.crowded:
		return crowded
	}
	return none
}

// wrote takes in a write that succeeded. One that no call waited for is not held
// against Redis, since a process that is short of CPU makes those slow too.
func (g *gate) wrote(took, roundTrip time.Duration, awaited bool, now time.Time) {
	// A write that began in an outage is late, but its last round trip tells how Redis is now.
	g.roundTrip, g.down = roundTrip, g.down && took > g.timeout && !g.isQuick(roundTrip)
	if g.isQuick(took) {
		g.slowFor = 0
	} else if awaited {
		g.slowFor += took
	}
	g.log.drain(now)
}

// A logQueue estimates how long a call has queued for package log's mutex, which
// is held around the handler and so hides that time. A call can have been
// queueing only while the mutex was never free for long, and only since its own
// goroutine's last call: one goroutine that logs in a loop waits for nobody.
type logQueue struct {
	busy    time.Duration // for how long the mutex has been taken; if crowded, would have been
	at      time.Time     // when busy was last brought up to date
	crowded bool
	left    map[string]time.Time // when each goroutine's last call returned
}

// handOver is the longest that the mutex takes to pass to a goroutine that waits for it, on an idle machine.
const handOver = 100 * time.Microsecond

// drain takes away what the time without a call has made up for.
func (q *logQueue) drain(now time.Time) {
	if q.crowded {
		// Calls wait again once that would keep the mutex under half the time.
		q.busy, q.at = max(q.busy-now.Sub(q.at)/2, 0), now
		q.crowded = q.busy > 0
	}
}

// arrive takes in a call through package log, and returns how long it may have
// queued. The name of its goroutine is costly, so is asked for only if it matters.
func (g *gate) arrive(now time.Time, goroutine func() string) (queued time.Duration) {
	q := &g.log
	if q.drain(now); q.crowded {
		q.busy = min(q.busy+g.roundTrip, g.timeout)
		return 0
	}
	// A pause counts many times over: a queue would have left none.
	idle := min(max(now.Sub(q.at)-handOver, 0), g.timeout)
	if q.busy, q.at = max(q.busy-8*idle, 0), now; q.busy <= g.timeout/10 {
		clear(q.left)
		return 0
	}
	queued = min(q.busy, now.Sub(q.left[goroutine()]))
	q.crowded = queued > g.timeout/2
	return queued
}

// leave takes in the return of a call that arrived, and waited.
func (g *gate) leave(now time.Time, goroutine func() string) {
	q := &g.log
	if q.crowded {
		return
	}
	if q.busy, q.at = min(q.busy+now.Sub(q.at), g.timeout), now; q.busy > g.timeout/10 {
		if q.left == nil || len(q.left) > maxGoroutines {
			q.left = make(map[string]time.Time)
		}
		q.left[goroutine()] = now
	}
}

const maxGoroutines = 10_000
