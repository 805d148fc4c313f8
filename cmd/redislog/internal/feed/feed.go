// Package feed gives a buffered handler a long run of records, in order, without
// waiting out a round trip for each error among them.
package feed

import (
	"context"
	"log/slog"
	"runtime"
	"sync"

	"github.com/redislog/redislog"
)

// maxWaiting bounds the calls that are waiting for Redis, and so the memory they hold.
const maxWaiting = 256

// A Feed is not safe for concurrent use, and must be its handler's only user.
type Feed struct {
	handler *redislog.Handler
	// The waiters are kept, because growing a new goroutine's stack costs more than a record.
	records chan slog.Record
	started int
	waiters sync.WaitGroup
}

// New returns a Feed into handler. Call Wait when done with it.
func New(handler *redislog.Handler) *Feed {
	return &Feed{handler: handler, records: make(chan slog.Record)}
}

// Add hands over r, which must not be changed afterwards.
func (f *Feed) Add(r slog.Record) {
	if r.Level < slog.LevelError {
		f.handler.Handle(context.Background(), r)
		return
	}
	// Another goroutine does the waiting, since calls that overlap share a transaction.
	before := f.handler.Stats().Accepted
	select {
	case f.records <- r:
	default:
		f.addWaiter()
		f.records <- r
	}
	// The next record must not overtake this one on its way into the handler's queue.
	for f.handler.Stats().Accepted == before {
		runtime.Gosched()
	}
}

func (f *Feed) addWaiter() {
	if f.started == maxWaiting {
		return
	}
	f.started++
	f.waiters.Go(func() {
		for r := range f.records {
			f.handler.Handle(context.Background(), r)
		}
	})
}

// Wait returns when no call is under way. The Feed can be used again.
func (f *Feed) Wait() {
	close(f.records)
	f.waiters.Wait()
	f.records, f.started = make(chan slog.Record), 0
}
