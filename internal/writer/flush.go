package writer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// closePatience bounds a Close whose context has no deadline, so that a Redis
// that is down cannot keep a program from ending.
const closePatience = 10 * time.Second

var errClosed = errors.New("the handler is closed")

// loss is the earliest record that was dropped.
type loss struct {
	ticket uint64 // 0 if none was
	cause  error
}

// drop gives up on n records, the first of which has the given ticket.
func (w *Writer) drop(ticket, n uint64, cause error) {
	w.stats.Dropped += n
	if n > 0 && (w.loss.ticket == 0 || ticket < w.loss.ticket) {
		w.loss = loss{ticket, cause}
	}
}

func (w *Writer) dropAll(cause error) { w.drop(w.oldest(true), w.pending(), cause) }

// Flush returns nil once every record accepted before the call is in Redis.
func (w *Writer) Flush(ctx context.Context) error {
	defer w.fallback.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.flush(ctx, w.stats.Accepted)

	// The first probe after a backlog lets the next log call find the writer
	// healthy. One that takes longer than this would not.
	if probing := func() bool { return w.health.probes == maxProbes && w.closedAt == nil }; err == nil && probing() {
		ctx, cancel := context.WithTimeout(ctx, w.timeout/5)
		defer cancel()
		w.waitWhile(ctx, probing)
	}
	return err
}

// Close is Flush, after which the writer drops what it is given.
func (w *Writer) Close(ctx context.Context) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, closePatience)
		defer cancel()
	}
	defer w.fallback.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closedAt == nil {
		w.closedAt = new(w.stats.Accepted)
	}

	err := w.flush(ctx, *w.closedAt)
	if err == nil && !w.stop(ctx) {
		err = fmt.Errorf("redislog: every record is written, but a connection is still in use: %w", ctx.Err())
	}
	if w.ctx.Err() == nil {
		w.spill(nil)
		w.release(math.MaxUint64)
		w.dropAll(errClosed)
		w.cancel()
		w.nudge()
		w.notify()
	}
	if w.watchdog.timer != nil {
		w.watchdog.timer.Stop()
	}
	return err
}

// flush waits for the records up to ticket. Like stop, it is called with the
// lock held, and lets go of it while it waits.
func (w *Writer) flush(ctx context.Context, ticket uint64) error {
	unwritten := func() bool { return w.ctx.Err() == nil && w.oldest(true) <= ticket }
	if unwritten() && ctx.Err() == nil {
		w.schedule.backoff = time.Time{}
		for i := range w.lanes {
			w.lanes[i].recheck = time.Time{}
		}
		w.writeBy(time.Now())
	}
	w.waitWhile(ctx, unwritten)

	switch {
	case unwritten():
		w.announce(w.cause())
		err := fmt.Errorf("redislog: unwritten records: %d: %w", w.pending(), ctx.Err())
		if cause := w.cause(); cause != nil {
			err = fmt.Errorf("%w: %w", err, cause)
		}
		return err
	case w.loss.ticket != 0 && w.loss.ticket <= ticket:
		return fmt.Errorf("redislog: unwritten records: %d, dropped: %w", w.stats.Dropped, w.loss.cause)
	}
	return nil
}

// stop waits for the writer's and the store's goroutines to end, and reports whether they did.
func (w *Writer) stop(ctx context.Context) bool {
	w.nudge()
	if w.waitWhile(ctx, func() bool { return w.running }); w.running {
		return false
	}
	idle := w.store.Idle()
	w.mu.Unlock()
	defer w.mu.Lock()
	select {
	case <-idle:
	case <-ctx.Done():
	}
	select {
	case <-idle:
		return true
	default:
		return false
	}
}

func (w *Writer) waitWhile(ctx context.Context, cond func() bool) {
	for cond() && ctx.Err() == nil {
		if w.progress == nil {
			w.progress = make(chan struct{})
		}
		progress := w.progress
		w.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
		}
		w.mu.Lock()
	}
}

// notify wakes Flush and Close.
func (w *Writer) notify() {
	if w.progress != nil {
		close(w.progress)
		w.progress = nil
	}
}
