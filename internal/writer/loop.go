package writer

import (
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/store"
)

const (
	// linger is how long the goroutine outlives its work. A new one is slower, as its stack has to grow.
	linger = 100 * time.Millisecond

	// closedErrors in a row mean that the client is closed. One is no proof:
	// Cluster and Ring close the clients of nodes that have left.
	closedErrors = 3
)

// A loop is the writer's goroutine, and the state that only it touches.
type loop struct {
	*Writer
	timer    *time.Timer
	timerFor time.Time // zero if it is not running
	parts    []*store.Part
	began    time.Time // when parts were taken
	awaited  bool      // whether a call was waiting then
	closed   int       // how many of the latest errors were redis.ErrClosed
}

func (w *Writer) run() {
	l := loop{Writer: w, timer: time.NewTimer(time.Hour)}
	defer l.timer.Stop()
	for l.next() {
		l.settle(w.store.Write(w.ctx, l.parts))
	}
}

// next waits for a write to fall due and takes it. If none is coming it reports
// false, and the goroutine must end.
func (l *loop) next() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for idleEnd := time.Now().Add(linger); ; {
		now := time.Now()
		due, ok := l.nextDue(now)
		switch {
		case ok && !due.After(now):
			l.take(now)
			return true
		case ok:
			l.sleep(due)
		case l.closing == nil && now.Before(idleEnd):
			l.sleep(idleEnd)
		default:
			l.closeStore()
			l.running, l.schedule.due = false, time.Time{}
			l.notify()
			return false
		}
	}
}

// sleep lets go of the lock until t or sooner.
func (l *loop) sleep(t time.Time) {
	l.mu.Unlock()
	defer l.mu.Lock()
	if l.timerFor.IsZero() || t.Before(l.timerFor) {
		l.timerFor = t
		l.timer.Reset(time.Until(t))
	}
	select {
	case <-l.wake:
	case <-l.timer.C:
		l.timerFor = time.Time{}
	}
}

// take freezes what is pending and collects all that is frozen.
func (l *loop) take(now time.Time) {
	l.parts, l.began, l.awaited, l.schedule.due = l.parts[:0], now, len(l.waiters) > 0, time.Time{}
	// Freezing more while Redis is failing would only let the backlog double.
	retrying := l.failure != nil && slices.ContainsFunc(l.queues, func(q queue) bool {
		return q.frozen.Len() > 0 && q.blocked == nil
	})
	for i := range l.queues {
		q := &l.queues[i]
		if q.frozen.Len() == 0 && q.pending.Len() > 0 && !retrying {
			q.frozen, q.pending = q.pending, q.frozen
			q.part = store.Part{Severity: i, Batch: q.frozen.Batch}
		}
		q.behind = q.pending.Len() > 0
		if q.frozen.Len() > 0 && (q.blocked == nil || !now.Before(q.recheck)) {
			l.parts = append(l.parts, &q.part)
		}
	}
	if l.deadline.unconfirmed.IsZero() {
		l.deadline.unconfirmed = now
		l.checkBy(now.Add(l.gate.timeout + unattended))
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
	if l.failure = err; err == nil {
		l.schedule.failures, l.schedule.backoff = 0, time.Time{}
		l.gate.wrote(now.Sub(l.began), l.store.RoundTrip(), l.awaited, now)
		l.noteSuccess(now)
	} else {
		l.schedule.backOff(now)
		l.explainFailure(now)
		l.checkBy(l.deadline.unconfirmed.Add(l.gate.timeout))
	}

	if l.closed++; !errors.Is(err, redis.ErrClosed) {
		l.closed = 0
	} else if l.closed >= closedErrors {
		l.abandon(now)
	}
	if err == nil || l.pending() == 0 {
		l.deadline.unconfirmed = time.Time{}
	}
	l.release(l.oldest(false))
	l.notify()
}

// abandon drops all that is held, and ends the retries.
func (l *loop) abandon(now time.Time) {
	l.gate.down = true
	l.giveUp(now)
	l.drop(l.pending(), l.failure)
	l.store.Abandon()
	for i := range l.queues {
		l.queues[i].frozen.Reset()
		l.queues[i].pending.Reset()
	}
	l.schedule.failures = 1 // later records are dropped soon, but not in a busy loop
}

// closeStore has the store tidy up, if Close is waiting for that.
func (l *loop) closeStore() {
	if c := l.closing; c != nil && !c.tidied && l.ctx.Err() == nil {
		c.tidied = true
		l.mu.Unlock()
		defer l.mu.Lock()
		l.store.Close(l.ctx)
	}
}
