package writer

import "time"

// A logQueue estimates the queue for package log's mutex, which is held around
// the handler and so hides the time that a call spends in it.
//
// A call can have been queueing only since the mutex was last left free, and only
// since its own goroutine's last call returned. So ten calls in a row of 30 ms each
// are a queue of 300 ms if they come from ten goroutines, and none if from one.
type logQueue struct {
	at time.Time // when the figures were last brought up to date

	// While calls wait:
	age      time.Duration        // the longest that a call can have been queueing
	left     map[string]time.Time // when each goroutine's last call returned
	timeouts int                  // of calls in a row

	// While they do not: how long they would have held the mutex, less half the time that has passed.
	debt time.Duration
}

const (
	// handOver is the longest that the mutex takes to pass to a goroutine that waits
	// for it, on an idle machine. A longer pause makes a queue unlikely, but a busy
	// machine has some, so it takes off several times its length and not everything.
	handOver    = 100 * time.Microsecond
	pauseWeight = 8

	// deadlockDebt stops calls from waiting for a minute. It is for a hook that logs
	// through package log: no write ends while a call waits, however well Redis is.
	deadlockDebt = time.Minute / 2

	maxGoroutines = 10_000
)

func (q *logQueue) isCrowded() bool { return q.debt > 0 }

func (q *logQueue) payOff(now time.Time) {
	if q.isCrowded() {
		q.debt, q.at = max(q.debt-now.Sub(q.at)/2, 0), now
	}
}

// arrive takes in a call through package log, and returns how long it may have
// queued. The name of its goroutine is costly, so is asked for only once that is long.
func (g *gate) arrive(now time.Time, goroutine func() string) (queued time.Duration) {
	q := &g.log
	if q.payOff(now); q.isCrowded() {
		q.debt = max(q.debt, min(q.debt+g.roundTrip, g.timeout))
		return 0
	}
	pause := min(max(now.Sub(q.at)-handOver, 0), g.timeout)
	if q.age, q.at = max(q.age-pauseWeight*pause, 0), now; g.isQuick(q.age) {
		clear(q.left)
		return 0
	}
	// Half the timeout is left for the write, and for what the estimate has missed.
	if q.age = min(q.age, now.Sub(q.left[goroutine()])); q.age > g.timeout/2 {
		q.debt, q.age = q.age, 0
	}
	return q.age
}

// leave takes in the return of a call that arrived, and waited.
func (g *gate) leave(now time.Time, goroutine func() string, timedOut bool) {
	q := &g.log
	if q.timeouts++; !timedOut {
		q.timeouts = 0
	} else if q.timeouts > 1 && g.writes > 0 {
		q.debt = deadlockDebt
	}
	if g.writes > 1 || timedOut { // connecting is no sign of a queue, if it is done in time
		q.age += now.Sub(q.at)
	}
	if q.at = now; !g.isQuick(q.age) {
		if q.left == nil || len(q.left) > maxGoroutines {
			q.left = make(map[string]time.Time)
		}
		q.left[goroutine()] = now
	}
}
