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
	slots   chan struct{}
	calls   sync.WaitGroup
}

// New returns a Feed into handler.
func New(handler *redislog.Handler) *Feed {
	return &Feed{handler: handler, slots: make(chan struct{}, maxWaiting)}
}

// Add hands over r, which must not be changed afterwards.
func (f *Feed) Add(r slog.Record) {
	if r.Level < slog.LevelError {
		f.handler.Handle(context.Background(), r)
		return
	}
	f.overlap(r)
}

// overlap lets another goroutine do the waiting, since calls that overlap share
// a transaction. It returns once r has its place in the handler's queue.
func (f *Feed) overlap(r slog.Record) {
	f.slots <- struct{}{}
	before := f.handler.Stats().Accepted
	f.calls.Go(func() {
		f.handler.Handle(context.Background(), r)
		<-f.slots
	})
	for f.handler.Stats().Accepted == before {
		runtime.Gosched()
	}
}

// Wait returns when no call is under way.
func (f *Feed) Wait() { f.calls.Wait() }
