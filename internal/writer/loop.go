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

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/store"
)

// closedErrors in a row mean that the client is closed. One is no proof:
// Cluster and Ring close the clients of nodes that have left.
const closedErrors = 3

// A loop is the writer's goroutine, and the state that only it touches.
type loop struct {
	*Writer
	timer  *time.Timer
	parts  []*store.Part // none for a probe
	began  time.Time     // when parts were taken
	closed int           // how many of the latest errors were redis.ErrClosed
}

func (w *Writer) run() {
	l := loop{Writer: w, timer: time.NewTimer(time.Hour)}
	defer l.timer.Stop()
	for l.next() {
		w.writing.Store(1 + rand.Uint32N(math.MaxUint8))
		err := w.store.Lease(w.ctx, l.write)
		w.writing.Store(0)
		if err != nil {
			l.settle(goredis.WithoutArgs(err))
		}
		if err := w.store.ForeignIndex(); err != nil {
			w.fallback.notice(slog.LevelWarn, "a key holds other data and is left alone; readers may not find this name", err)
		}
		w.fallback.flush()
	}
}

// write writes the parts taken, and more for as long as the lease lasts.
func (l *loop) write(lease *store.Lease) error {
	for {
		if err := lease.Write(l.parts); err != nil {
			l.mu.Lock()
			l.health.cause = goredis.WithoutArgs(err) // now, since the store's clean-up can outlast the timeout
			l.mu.Unlock()
			return err
		}
		l.settle(nil)
		if !lease.Reusable() {
			return nil
		}
		// The calls just released are likely to log again. Letting them run
		// first fills the next write, and spares this goroutine a sleep.
		runtime.Gosched()
		if !l.nextBefore(time.Now().Add(store.LeaseIdle)) {
			return nil
		}
	}
}

// next waits for a write to fall due and takes it. If none is coming it reports
// false, and the goroutine must end.
func (l *loop) next() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.takeIfDue() {
		due, ok := l.nextDue(time.Now())
		if !ok {
			l.running, l.schedule.due = false, time.Time{}
			l.notify()
			return false
		}
		l.sleep(due)
	}
	return true
}

// nextBefore takes a write that falls due before end, and reports whether one did.
func (l *loop) nextBefore(end time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.takeIfDue() {
		now := time.Now()
		if l.closedAt != nil || !now.Before(end) {
			return false
		}
		if due, ok := l.nextDue(now); ok && due.Before(end) {
			l.sleep(due)
		} else {
			l.sleep(end)
		}
	}
	return true
}

// sleep lets go of the lock until t, or a nudge.
func (l *loop) sleep(t time.Time) {
	l.mu.Unlock()
	defer l.mu.Lock()
	l.timer.Reset(time.Until(t))
	select {
	case <-l.wake:
	case <-l.timer.C:
	}
}

// takeIfDue freezes what is pending and collects all that is frozen, if a write is due.
func (l *loop) takeIfDue() bool {
	now := time.Now()
	if due, ok := l.nextDue(now); !ok || due.After(now) {
		return false
	}
	l.parts, l.began, l.schedule.due = l.parts[:0], now, time.Time{}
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
	if l.watchdog.unconfirmed.IsZero() {
		l.watchdog.unconfirmed = now
	}
	l.watch()
	return true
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
		l.schedule.failures, l.schedule.backoff = 0, time.Time{}
		l.succeeded(now.Sub(l.began), now)
	} else {
		l.health.cause = err
		l.announce(err)
		l.schedule.backOff(now)
	}
	l.health.planProbe(len(l.parts) == 0, now)

	if l.closed++; !errors.Is(err, redis.ErrClosed) {
		l.closed = 0
	} else if l.closed >= closedErrors {
		l.abandon(err, now)
	}
	if err == nil || l.pending() == 0 {
		l.watchdog.unconfirmed = time.Time{}
	}
	l.release(l.oldest(false))
	l.notify()
}

// abandon drops all that is held, and ends the retries.
func (l *loop) abandon(cause error, now time.Time) {
	l.degrade(down, cause, now)
	l.dropAll(cause)
	for i := range l.lanes {
		ln := &l.lanes[i]
		if ln.frozen.Len() > 0 {
			l.store.Finish(&ln.part)
		}
		ln.frozen.Reset()
		ln.pending.Reset()
	}
	l.health.probes, l.schedule.failures = 0, 1 // later records are dropped soon, but not in a busy loop
}
