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
	}
	if w.running {
		w.nudge()
	} else {
		w.running = true
		go w.run()
	}
}

// nudge has the goroutine look at the schedule again, if it is asleep.
func (w *Writer) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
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
	for i := range w.lanes {
		switch ln := &w.lanes[i]; {
		case ln.frozen.Len() == 0 && ln.pending.Len() == 0:
		case ln.blocked != nil:
			consider(ln.recheck)
		case ln.frozen.Len() > 0 || ln.behind:
			consider(now)
		default:
			consider(w.schedule.due)
		}
	}
	if w.health.probes > 0 && w.closedAt == nil {
		consider(w.health.probeDue)
	}
	if due.Before(w.schedule.backoff) {
		due = w.schedule.backoff
	}
	return due, ok
}
