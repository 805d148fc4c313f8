package writer

import (
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/store"
)

// The first retry is immediate, since a cut connection is the commonest failure.
const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = time.Second
)

// schedule is when the goroutine writes next.
type schedule struct {
	due      time.Time // for what is pending; zero if nothing is
	backoff  time.Time // nothing is written before this
	failures int       // in a row
	closed   int       // how many of the latest were redis.ErrClosed
}

// writeBy makes sure that what is pending is written no later than t.
func (w *Writer) writeBy(t time.Time) {
	if w.schedule.due.IsZero() || t.Before(w.schedule.due) {
		w.schedule.due = t
	}
	w.rouse()
}

// rouse has the goroutine look at the schedule, starting it if need be.
func (w *Writer) rouse() {
	if w.running {
		w.nudge()
	} else {
		w.running = true
		go w.run()
	}
}

// nudge wakes the goroutine if it is asleep.
func (w *Writer) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Writer) run() {
	l := loop{Writer: w, timer: time.NewTimer(time.Hour)}
	defer l.timer.Stop()
	for l.next(false) {
		w.writing.Store(1 + rand.Uint32N(math.MaxUint8))
		err := w.store.Lease(w.ctx, func(lease *store.Lease) error {
			for {
				if err := lease.Write(l.parts); err != nil {
					w.noteCause(err)
					return err
				}
				l.settle(nil)
				if !lease.Reusable() {
					return nil
				}
				// The calls just released are likely to log again. Letting them run
				// first fills the next write, and spares this goroutine a sleep.
				runtime.Gosched()
				if !l.next(true) {
					return nil
				}
			}
		})
		w.writing.Store(0)
		if err != nil {
			l.settle(err)
		}
		if err := w.store.ForeignIndex(); err != nil {
			w.fallback.notice(slog.LevelWarn, "a key holds other data and is left alone; readers may not find this name", err)
		}
		w.fallback.flush()
	}
}

// A loop is the state that only the writer's goroutine touches.
type loop struct {
	*Writer
	timer *time.Timer
	parts []*store.Part
	began time.Time // when parts were taken
}

// next waits until a write is due and takes its parts. It reports false when
// there is nothing left to write or, while leased, nothing soon enough.
func (l *loop) next(leased bool) bool {
	var leaseEnd time.Time
	for {
		l.mu.Lock()
		now := time.Now()
		due, ok := l.nextDue(now)
		if ok && !due.After(now) {
			l.take(now)
			l.mu.Unlock()
			return true
		}
		if leased && leaseEnd.IsZero() {
			leaseEnd = now.Add(store.LeaseIdle)
		}
		done := leased && (l.closedAt != nil || !now.Before(leaseEnd))
		if !ok && !leased {
			l.running, l.schedule.due, done = false, time.Time{}, true
			l.notify()
		}
		l.mu.Unlock()
		if done {
			return false
		}

		if leased && (!ok || due.After(leaseEnd)) {
			due = leaseEnd
		}
		l.timer.Reset(due.Sub(now))
		select {
		case <-l.wake:
		case <-l.timer.C:
		}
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
	if w.health.probes > 0 {
		consider(now)
	}
	if due.Before(w.schedule.backoff) {
		due = w.schedule.backoff
	}
	return due, ok
}

// take freezes what is pending, and collects all that is frozen for one write.
func (l *loop) take(now time.Time) {
	l.parts, l.began, l.schedule.due = l.parts[:0], now, time.Time{}
	select {
	case <-l.wake:
	default:
	}
	// Freezing more while Redis is failing would only let the backlog double.
	retrying := l.schedule.failures > 0 && slices.ContainsFunc(l.lanes, func(ln lane) bool {
		return ln.frozen.Len() > 0 && ln.blocked == nil
	})
	for i := range l.lanes {
		ln := &l.lanes[i]
		if ln.frozen.Len() == 0 && ln.pending.Len() > 0 && !retrying {
			ln.frozen, ln.pending = ln.pending, ln.frozen
			ln.part = store.Part{Severity: i, Batch: ln.frozen.Batch}
		}
		ln.behind = ln.pending.Len() > 0
		if ln.frozen.Len() > 0 && (ln.blocked == nil || !now.Before(ln.recheck)) {
			l.parts = append(l.parts, &ln.part)
		}
	}
	if l.health.unconfirmed.IsZero() {
		l.health.unconfirmed = now
		l.watch()
	}
}

// settle takes in the outcome of a write.
func (l *loop) settle(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return
	}
	now := time.Now()
	for _, p := range l.parts {
		l.settlePart(p, now)
	}
	if err == nil {
		l.schedule.failures, l.schedule.closed, l.schedule.backoff = 0, 0, time.Time{}
		l.succeeded(now, now.Sub(l.began), len(l.parts) == 0)
	} else {
		l.failed(err)
		l.backOff(err, now)
	}
	l.release(l.oldest(false))
	l.notify()
}

func (w *Writer) settlePart(p *store.Part, now time.Time) {
	ln := &w.lanes[p.Severity]
	if p.Foreign != nil {
		w.block(ln, p.Foreign, now)
	} else if p.Done {
		w.unblock(ln)
	}
	switch {
	case !p.Done:
		if w.backlogged(ln) {
			ln.frozen.Shed(ln.pending.Batch)
		}
		return
	case p.Lost != nil:
		w.spill(ln)
		w.drop(ln.frozen.first, ln.frozen.Len(), p.Lost)
	default:
		w.stats.Written += ln.frozen.Len()
		w.stats.Uncounted += p.Uncounted
	}
	ln.frozen.Reset()
}

func (w *Writer) backOff(err error, now time.Time) {
	s := &w.schedule
	if s.closed++; !errors.Is(err, redis.ErrClosed) {
		s.closed = 0
	}
	// Once is not proof: Cluster and Ring close the clients of nodes that have left.
	if s.closed >= 3 {
		w.degrade(down, now)
		w.dropAll(err)
		for i := range w.lanes {
			ln := &w.lanes[i]
			if ln.frozen.Len() > 0 {
				w.store.Finish(&ln.part)
			}
			ln.frozen.Reset()
			ln.pending.Reset()
		}
		s.failures = 1
	}
	if s.failures > 0 {
		delay := min(minBackoff<<min(s.failures-1, 10), maxBackoff)
		s.backoff = now.Add(delay/2 + rand.N(delay/2))
	}
	s.failures++
}
