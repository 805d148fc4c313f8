package writer

import (
	"math/rand/v2"
	"time"
)

const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = time.Second
)

// schedule is when the goroutine writes next.
type schedule struct {
	due      time.Time // for what is pending; zero if nothing is
	backoff  time.Time // nothing is written before this
	failures int       // in a row
}

// backOff puts off the next write. The first retry is immediate, since a cut
// connection is the commonest failure.
func (s *schedule) backOff(now time.Time) {
	if s.failures > 0 {
		delay := min(minBackoff<<min(s.failures-1, 10), maxBackoff)
		s.backoff = now.Add(delay/2 + rand.N(delay/2))
	}
	s.failures++
}

// writeBy makes sure that what is pending is written no later than t.
func (w *Writer) writeBy(t time.Time) {
	if w.schedule.due.IsZero() || t.Before(w.schedule.due) {
		w.schedule.due = t
		w.rouse()
	}
}

// rouse has the goroutine look at the schedule again, and starts it if need be.
func (w *Writer) rouse() {
	if w.running {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	} else {
		w.running = true
		go w.run()
	}
}

// nextDue returns when the next write is due, if any is.
func (w *Writer) nextDue(now time.Time) (due time.Time, ok bool) {
	if w.ctx.Err() != nil {
		return due, false
	}
	consider := func(t time.Time) {
		if !ok || t.Before(due) {
			due, ok = t, true
		}
	}
	for i := range w.queues {
		switch q := &w.queues[i]; {
		case q.frozen.Len() == 0 && q.pending.Len() == 0:
		case q.blocked != nil:
			consider(q.recheck)
		case q.frozen.Len() > 0 || q.behind:
			consider(now)
		default:
			consider(w.schedule.due)
		}
	}
	if due.Before(w.schedule.backoff) {
		due = w.schedule.backoff
	}
	return due, ok
}
