package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"
)

const (
	// closePatience bounds a Close whose context has no deadline, so that a Redis
	// that is down cannot keep a program from ending.
	closePatience = 10 * time.Second

	// fallbackPatience is how long Flush and Close wait for the fallback: the process may be about to end.
	fallbackPatience = 100 * time.Millisecond
)

var errClosed = errors.New("the handler is closed")

// loss is the records that were dropped.
type loss struct {
	cause    error  // of the latest
	reported uint64 // how many of them Flush or Close has told of
}

func (w *Writer) drop(n uint64, cause error) {
	if w.stats.Dropped += n; n > 0 {
		w.loss.cause = cause
	}
}

// Flush returns nil once every record accepted before the call is in Redis.
func (w *Writer) Flush(ctx context.Context) error {
	defer w.fallback.await(fallbackPatience)
	w.mu.Lock()
	defer w.mu.Unlock()
	reported := w.loss.reported
	if err := w.flush(ctx, w.stats.Accepted); err != nil {
		return err
	}
	return w.reportLoss(reported, w.stats.Dropped)
}

// Close is Flush, after which the writer drops what it is given.
func (w *Writer) Close(ctx context.Context) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, closePatience)
		defer cancel()
	}
	defer w.fallback.await(fallbackPatience)
	w.mu.Lock()
	if !w.closing {
		w.closing, w.last = true, w.stats.Accepted
	}
	reported := w.loss.reported
	err := w.flush(ctx, w.last)
	isComplete := w.stop() && err == nil
	err = cmp.Or(err, w.reportLoss(reported, w.stats.Dropped-(w.stats.Accepted-w.last)))
	w.mu.Unlock()

	if isComplete {
		// The records are in, so the store's tidying is not worth a long wait.
		ctx, cancel := context.WithTimeout(ctx, w.gate.timeout)
		defer cancel()
		w.store.Close(ctx)
	}
	return err
}

// stop drops what is held and ends the goroutine. It reports false if that had been done.
func (w *Writer) stop() bool {
	if w.ctx.Err() != nil {
		return false
	}
	if w.trouble.obstacle == none && w.hasWritable() {
		w.fallback.notice(slog.LevelWarn, "closed before Redis confirmed every record; their lines go to the fallback", w.failure)
	}
	w.spill(nil)
	w.tellSuperseded(0)
	w.release(math.MaxUint64)
	w.drop(w.pending(), errClosed)
	w.cancel()
	if w.running {
		w.rouse()
	}
	if w.deadline.timer != nil {
		w.deadline.timer.Stop()
	}
	w.progress.Broadcast()
	return true
}

// reportLoss returns an error if more records have been dropped than had been reported.
func (w *Writer) reportLoss(reported, dropped uint64) error {
	if dropped <= reported {
		return nil
	}
	w.loss.reported = max(w.loss.reported, dropped)
	return fmt.Errorf("redislog: unwritten records: %d, dropped: %w", dropped-reported, w.loss.cause)
}

// flush waits until the records up to last are written or dropped. It is called
// with the lock held, and lets go of it while it waits.
func (w *Writer) flush(ctx context.Context, last uint64) error {
	unwritten := func() bool { return w.ctx.Err() == nil && w.oldest(true) <= last }
	if unwritten() && ctx.Err() == nil {
		w.backoff.until = time.Time{}
		for i := range w.queues {
			w.queues[i].frozen.due = time.Time{}
		}
		w.hurry()
		defer context.AfterFunc(ctx, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.progress.Broadcast()
		})()
		for unwritten() && ctx.Err() == nil {
			w.progress.Wait()
		}
	}
	if !unwritten() {
		return nil
	}
	err := fmt.Errorf("redislog: unwritten records: %d: %w", w.pending(), ctx.Err())
	if cause := w.cause(); cause != nil {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	return err
}
