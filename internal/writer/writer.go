// Package writer takes records from log calls to the store. It decides who
// waits, when to write and retry, and what goes to the fallback.
//
// A call adds its record to the queue of its severity. One goroutine freezes the
// queues and writes them, so calls that overlap share a write. A call that waits
// is released by that goroutine or, at the timeout, by a timer: go-redis and its
// hooks can block for any length of time, so no call uses the client itself.
package writer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/callsite"
	"github.com/redislog/redislog/internal/store"
)

// A Store is where records go. See [store.Store].
type Store interface {
	Write(context.Context, []*store.Part) error
	HasAnswered() bool
	RoundTrip() time.Duration
	Abandon()
	Close(context.Context)
}

// Config describes a Writer.
type Config struct {
	Store      Store
	Fallback   *Fallback
	Severities int
	Limit      int           // of the lines kept for each
	Timeout    time.Duration // the longest a call waits
	Interval   time.Duration // how long a record that nobody waits for may be held
}

// Stats counts records. It is documented where it is made public.
type Stats struct {
	Accepted, Written, Pending, Dropped, Uncounted uint64
}

// A Call is how a record was logged.
type Call struct {
	Severity   int
	Waits      bool // for Redis, while that is cheap
	Urgent     bool // so slow writes are no reason not to
	ThroughLog bool // package log, under its mutex
	Fatal      bool // so its line goes to the fallback too
}

// A Writer is safe for concurrent use. Its goroutine runs only while there is
// something to write, and for a moment after.
type Writer struct {
	store    Store
	fallback *Fallback
	interval time.Duration
	ctx      context.Context // cancelled when Close returns
	cancel   context.CancelFunc
	wake     chan struct{}
	spare    sync.Pool // of waiters. Not global, as their channels must stay in one synctest bubble.

	// turnedAway is when a foreign key last sent lines to the fallback that a waiting call would have taken to Redis.
	turnedAway atomic.Pointer[time.Time]

	mu         sync.Mutex
	stats      Stats // but for Pending. Records are numbered from 1, so Accepted is the newest.
	queues     []queue
	waiters    []*waiter // oldest first
	skipped    bool      // a call has not waited for the next write, because writes are slow
	backoff    backoff
	deadline   deadline
	gate       gate
	trouble    trouble
	superseded superseded
	failure    error // of the last write, if it failed
	loss       loss
	running    bool
	closing    bool
	last       uint64    // if so, the number of the last record before Close
	progress   sync.Cond // of what Flush and Close wait for
}

// New returns a Writer, and starts nothing.
func New(cfg Config) *Writer {
	w := &Writer{
		store:    cfg.Store,
		fallback: cfg.Fallback,
		interval: cfg.Interval,
		wake:     make(chan struct{}, 1),
		queues:   make([]queue, cfg.Severities),
		gate:     gate{timeout: cfg.Timeout},
	}
	w.progress.L = &w.mu
	w.ctx, w.cancel = context.WithCancel(context.Background())
	for i := range w.queues {
		w.queues[i].pending.Batch = batch.New(cfg.Limit)
		w.queues[i].frozen.Batch = batch.New(cfg.Limit)
	}
	return w
}

// Add takes a copy of r. If the call waits, Add returns when the record and all
// before it are in Redis or on the fallback.
func (w *Writer) Add(r *batch.Record, call Call) {
	w.mu.Lock()
	q := &w.queues[call.Severity]
	if !call.Waits && !w.backlogged(q) && !w.closing {
		w.accept(q, r, call, true)
		w.mu.Unlock()
		return
	}
	c, diverted := w.admit(q, r, call)
	w.mu.Unlock()

	if c != nil {
		diverted = w.wait(c) || diverted
	}
	if call.Fatal {
		w.mu.Lock()
		w.tellSuperseded(0)
		w.mu.Unlock()
		if !diverted {
			w.fallback.add(&r.Line)
		}
	}
	if call.Fatal || diverted {
		w.fallback.finish()
	} else {
		w.fallback.allowMoment(w.turnedAway.Load())
	}
}

// admit takes a record that is not simply buffered. It returns the waiter, if the
// call is to wait, and whether the line has been queued for the fallback.
func (w *Writer) admit(q *queue, r *batch.Record, call Call) (c *waiter, diverted bool) {
	if w.closing {
		w.stats.Accepted++
		w.drop(1, errClosed)
		w.fallback.add(&r.Line)
		// The process may end with this call, so it still takes the earlier records along.
		if call.Waits && w.ctx.Err() == nil && !w.gate.down && w.hasWritable() {
			c = w.await(q, time.Now())
		}
		return c, true
	}
	now := time.Now()
	var queued time.Duration
	var goroutine func() string
	if call.ThroughLog && call.Waits && !call.Fatal {
		goroutine = sync.OnceValue(callsite.Goroutine)
		queued = w.gate.arrive(now, goroutine)
	}
	o := w.gate.obstacle(now, call.Urgent, goroutine != nil)
	if call.Fatal && w.pending() == 0 {
		o = none // what is known of Redis may be old, and there is no later write to find out
	}
	if o != none {
		w.beginTrouble(o, now)
	}
	if o != none && call.Waits {
		w.skipped = w.skipped || o == slow
		w.spillBuffered(nil) // which the call would have taken along
	}
	if diverted = o != none || q.blocked != nil; diverted {
		w.fallback.add(&r.Line)
	}
	w.accept(q, r, call, false)
	if w.backlogged(q) {
		q.pending.Shed(nil)
	}
	// A call whose own queue is blocked still waits for the others.
	if o != none || !call.Waits || !w.hasWritable() {
		return nil, true
	}
	c = w.await(q, now.Add(-queued))
	if c.goroutine = goroutine; !diverted {
		c.line = &r.Line
	}
	return c, diverted
}

// accept numbers and queues r, and sets when it is due.
func (w *Writer) accept(q *queue, r *batch.Record, call Call, buffered bool) {
	w.stats.Accepted++
	isFirst := q.pending.Len() == 0
	if isFirst {
		q.pending.first = w.stats.Accepted
	}
	if call.Waits {
		w.hurry()
	} else if isFirst {
		// A tenth of the interval is left for the write itself.
		q.pending.due = time.Now().Add(w.interval - w.interval/10)
		w.rouse()
	}
	q.pending.Add(r, buffered)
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
		for i := range w.queues {
			n += w.queues[i].pending.Len() + w.queues[i].frozen.Len()
		}
	}
	return n
}
