package writer

import (
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/store"
)

const (
	// linger is how long the goroutine outlives its work, since starting one takes time.
	linger = 100 * time.Millisecond

	// closedErrors in a row mean that the client is closed. One is no proof:
	// Cluster and Ring close the clients of nodes that have left.
	closedErrors = 3
)

// A loop is the writer's goroutine, and the state that only it touches.
type loop struct {
	*Writer
	timer   *time.Timer
	parts   []*store.Part
	began   time.Time // when parts were taken
	awaited bool      // whether a call was waiting then, or would have been
	closed  int       // how many of the latest errors were redis.ErrClosed
}

func (w *Writer) run() {
	growStack(0)
	l := loop{Writer: w, timer: time.NewTimer(linger)}
	for l.next() {
		l.settle(w.store.Write(w.ctx, l.parts))
	}
}

// growStack gives the stack its size in one cheap step. Left to double deep
// inside a write, it would take a twentieth of a lone call on loopback.
//
//go:noinline
func growStack(i int) byte {
	var frame [5 << 10]byte
	return frame[i]
}

// next waits for a write to fall due and takes it. If none is coming it reports
// false, and the goroutine must end.
func (l *loop) next() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for idleEnd := now.Add(linger); l.ctx.Err() == nil; now = time.Now() {
		due, ok := l.nextDue()
		if !ok {
			due = idleEnd
		}
		if due.After(now) {
			l.sleep(due.Sub(now))
		} else if ok {
			l.take(now)
			return true
		} else {
			break
		}
	}
	l.running = false
	return false
}

// sleep lets go of the lock for d, or until the goroutine is roused.
func (l *loop) sleep(d time.Duration) {
	l.mu.Unlock()
	defer l.mu.Lock()
	l.timer.Reset(d)
	select {
	case <-l.wake:
	case <-l.timer.C:
	}
}

// take freezes what is pending and collects all that is frozen.
func (l *loop) take(now time.Time) {
	l.parts, l.began = l.parts[:0], now
	l.awaited, l.skipped = len(l.waiters) > 0 || l.skipped, false
	// Freezing more while Redis is failing would only let the backlog double.
	retrying := l.failure != nil && slices.ContainsFunc(l.queues, func(q queue) bool {
		return q.frozen.Len() > 0 && q.blocked == nil
	})
	for i := range l.queues {
		q := &l.queues[i]
		if q.frozen.Len() == 0 && q.pending.Len() > 0 && !retrying {
			q.frozen, q.pending = q.pending, q.frozen
			q.part, q.frozen.due = store.Part{Severity: i, Batch: q.frozen.Batch}, time.Time{}
		}
		if q.frozen.Len() > 0 && !q.frozen.due.After(now) {
			l.parts = append(l.parts, &q.part)
		}
	}
	if l.deadline.unconfirmed.IsZero() {
		l.deadline.unconfirmed = now
		l.checkBy(now.Add(l.gate.timeout + unawaitedPatience))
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
		l.backoff = backoff{}
		l.gate.wrote(now.Sub(l.began), l.store.RoundTrip(), l.awaited, now)
		l.noteSuccess(now)
	} else {
		l.backoff.fail(now)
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
	l.progress.Broadcast()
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
	l.backoff.failures = 1 // later records are dropped soon, but not in a busy loop
}
