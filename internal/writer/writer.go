// Package writer takes records from log calls to the store. It decides who
// waits, when to write and retry, and what goes to the fallback.
package writer

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/callsite"
	"github.com/redislog/redislog/internal/store"
)

// Config describes a Writer.
type Config struct {
	Store    *store.Store
	Timeout  time.Duration // the longest a call waits
	Interval time.Duration // how long a record that nobody waits for may be held
	Fallback io.Writer
}

// Stats counts records. It is documented where it is made public.
type Stats struct {
	Accepted, Written, Pending, Dropped, Uncounted uint64
}

// A Wait says whether a log call waits for Redis.
type Wait int

const (
	Never     Wait = iota
	WhileFast      // unless writes keep being slow
	Always         // unless writes keep missing the timeout
)

// A Writer is safe for concurrent use. Its goroutine runs only while there is
// something to write.
type Writer struct {
	store    *store.Store
	timeout  time.Duration
	interval time.Duration
	fallback *fallback
	ctx      context.Context // cancelled when Close gives up
	cancel   context.CancelFunc
	wake     chan struct{}
	writing  atomic.Uint32 // a callsite.Write

	mu       sync.Mutex
	stats    Stats // but for Pending. Accepted is also the newest record's ticket.
	lanes    []lane
	waiters  []*waiter // oldest first
	schedule schedule
	health   health
	watchdog watchdog
	loss     loss
	running  bool
	closedAt *uint64       // the last ticket before Close
	progress chan struct{} // if not nil, closed at the next change that Flush or Close waits for
}

// New returns a Writer, and starts nothing.
func New(cfg Config) *Writer {
	w := &Writer{
		store:    cfg.Store,
		timeout:  cfg.Timeout,
		interval: cfg.Interval,
		fallback: &fallback{out: cfg.Fallback, name: cfg.Store.Name},
		wake:     make(chan struct{}, 1),
		lanes:    make([]lane, cfg.Store.Severities()),
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	for i := range w.lanes {
		w.lanes[i].pending.Batch = batch.New(cfg.Store.Limit)
		w.lanes[i].frozen.Batch = batch.New(cfg.Store.Limit)
	}
	return w
}

// Writing says whether the writer's goroutine is calling the Redis client.
func (w *Writer) Writing() callsite.Write { return callsite.Write(w.writing.Load()) }

// Hold takes a record that has not been rendered and that nobody waits for. It
// refuses when the line is needed now, for the fallback.
func (w *Writer) Hold(severity int, r *batch.Record, late *slog.Record) bool {
	w.mu.Lock()
	ln := &w.lanes[severity]
	ok := !w.diverts(ln, Never)
	if ok {
		w.accept(ln, r, late, true)
	}
	w.mu.Unlock()
	return ok
}

// Add takes a rendered record. If it waits, it returns when the record and all
// before it are in Redis or on the fallback.
func (w *Writer) Add(severity int, r *batch.Record, wait Wait) {
	w.mu.Lock()
	ln := &w.lanes[severity]
	diverted := w.diverts(ln, wait)
	if diverted {
		w.fallback.add(r.Text)
	}
	var waiting *waiter
	if w.closedAt != nil {
		w.stats.Accepted++
		w.drop(w.stats.Accepted, 1, errClosed)
	} else {
		w.accept(ln, r, nil, !diverted && wait == Never)
		if w.backlogged(ln) {
			ln.pending.Shed(nil)
		}
		switch {
		case !diverted && wait != Never:
			waiting = w.await(ln, r.Text)
		case wait == Always && w.health.state != down:
			waiting = w.await(ln, "") // for the other lanes
		case wait == Always:
			w.writeBy(time.Now())
		}
	}
	w.mu.Unlock()

	if waiting != nil {
		waiting.wait()
	}
	if waiting != nil || diverted {
		w.fallback.flush()
	}
}

// diverts reports whether a call must put its line on the fallback at once.
func (w *Writer) diverts(ln *lane, wait Wait) bool {
	return w.closedAt != nil || w.backlogged(ln) || w.health.state == slow && wait == WhileFast
}

func (w *Writer) accept(ln *lane, r *batch.Record, late *slog.Record, held bool) {
	w.stats.Accepted++
	if ln.pending.Len() == 0 {
		ln.pending.first = w.stats.Accepted
		// A tenth of the interval is left for the write itself.
		w.writeBy(time.Now().Add(w.interval - w.interval/10))
	}
	ln.pending.Add(r, late, held)
}

// Stats returns a consistent reading of the counters.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := w.stats
	stats.Pending = w.pending()
	return stats
}

func (w *Writer) pending() uint64 {
	var n uint64
	if w.ctx.Err() == nil { // otherwise Close has counted them as dropped
		for i := range w.lanes {
			n += w.lanes[i].pending.Len() + w.lanes[i].frozen.Len()
		}
	}
	return n
}
