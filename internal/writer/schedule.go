package writer

import (
	"math/rand/v2"
	"time"
)

const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = time.Second
)

// A backoff is the pause after writes that have failed.
type backoff struct {
	until    time.Time
	failures int // in a row
}

// fail puts off the next write. The first retry is immediate, since a cut
// connection is the commonest failure.
func (b *backoff) fail(now time.Time) {
	if b.failures > 0 {
		delay := min(minBackoff<<min(b.failures-1, 10), maxBackoff)
		b.until = now.Add(delay/2 + rand.N(delay/2))
	}
	b.failures++
}

// hurry makes all that is pending due at once.
func (w *Writer) hurry() {
	for i := range w.queues {
		w.queues[i].pending.due = time.Time{}
	}
	w.rouse()
}

// rouse has the goroutine look at what is due, and starts it if need be.
func (w *Writer) rouse() {
	if !w.running {
		w.running = true
		go w.run()
		return
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// nextDue returns when the next write is due, if any is.
func (w *Writer) nextDue() (due time.Time, ok bool) {
	for i := range w.queues {
		if b := w.queues[i].next(); b.Len() > 0 && (!ok || b.due.Before(due)) {
			due, ok = b.due, true
		}
	}
	if due.Before(w.backoff.until) {
		due = w.backoff.until
	}
	return due, ok
}
