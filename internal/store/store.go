// Package store puts batches into Redis, each exactly once.
package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/callsite"
	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

const (
	// patience, beyond the timeout, ends go-redis's own retries so that the writer's can begin.
	patience = 5 * time.Second

	// maxConflicts bounds the attempts that lose their WATCH. Each loss is another
	// writer's progress, so more mean that something keeps touching the labels.
	maxConflicts = 10
)

// Config describes a Store.
type Config struct {
	Client    redis.UniversalClient
	Rotator   *rotate.Rotator
	Keys      schema.Keys
	Name      string
	Limit     int // of a recent list
	Retention time.Duration
	Timeout   time.Duration

	// ForeignIndex is told, once, if the index of names is someone else's key.
	ForeignIndex func(error)
}

// A Store writes the batches of one handler. It is not safe for concurrent
// use, and every Write must be given the same context.
type Store struct {
	Config
	router    goredis.Router
	crossSlot bool // the server has refused keys of several slots
	streams   []*stream
	marker    marker
	index     index
	roundTrip time.Duration
	bound     struct {
		ctx    context.Context
		cancel context.CancelFunc
		since  time.Time
	}
	answered atomic.Bool
}

// A stream is what the store remembers of one severity.
type stream struct {
	rotate.Stream
	examples      sentExamples
	causeExamples sentExamples
	merge         chore
}

// A Part is one severity's batch on its way to Redis. Neither may change until
// it is Done, and no other Part of that severity may be written meanwhile.
type Part struct {
	Severity int
	Batch    *batch.Batch

	Done      bool   // it must not be written again
	Uncounted uint64 // if Done: records that no common set took
	Lost      error  // if Done: why its lines may not be in Redis
	Foreign   error  // which of its keys is someone else's

	misplaced *misplaced // it is in Redis, but was counted under a label that had changed
}

// New returns a Store, without contacting Redis.
func New(cfg Config) *Store { return &Store{Config: cfg, marker: newMarker()} }

// Write stores parts. If it returns nil, each is Done or Foreign; otherwise some may be.
func (s *Store) Write(ctx context.Context, parts []*Part) error {
	for _, p := range parts {
		if !p.Done {
			p.Foreign = nil
		}
	}
	err := own(s.bounded(ctx), func(ctx context.Context) error {
		if err := s.learnClient(ctx); err != nil {
			return err
		}
		if s.marker.isFirst() {
			s.announce(ctx) // beside the first write, which may be the process's last
		}
		return s.write(ctx, parts)
	})
	if err != nil {
		s.index.due.Store(0) // whatever failed may have lost the index too
		_ = own(s.bounded(ctx), s.reloadTopology)
		return goredis.WithoutArgs(err)
	}
	s.announce(ctx)
	s.awaitFirstAnnouncement(ctx)
	return nil
}

// HasAnswered reports whether Redis has answered while the store connected. It may be called during a Write.
func (s *Store) HasAnswered() bool { return s.answered.Load() }

// RoundTrip returns how long the last transaction took to commit, without the
// connecting and reading that may have come before it.
func (s *Store) RoundTrip() time.Duration { return s.roundTrip }

// own runs f, which uses the client, so that the client cannot harm the application.
func own(ctx context.Context, f func(context.Context) error) (err error) {
	defer goredis.Survive(&err)
	return callsite.RunOwn(ctx, f)
}

// bounded returns ctx with a deadline. Setting a timer can wake a thread, which
// is a tenth of a write on loopback, so one deadline serves the writes of a second.
func (s *Store) bounded(ctx context.Context) context.Context {
	if time.Since(s.bound.since) > time.Second {
		if s.bound.cancel != nil {
			s.bound.cancel()
		}
		s.bound.since = time.Now()
		s.bound.ctx, s.bound.cancel = context.WithTimeout(ctx, s.Timeout+patience+time.Second)
	}
	return s.bound.ctx
}

// A resolver stands for a client that cannot be made until Redis answers.
type resolver interface {
	Resolve(context.Context) (redis.UniversalClient, error)
}

// learnClient chooses the form of the keys, until a transaction may have used them.
func (s *Store) learnClient(ctx context.Context) error {
	if !s.marker.isFirst() {
		return nil
	}
	if r, ok := s.Client.(resolver); ok {
		client, err := r.Resolve(ctx)
		if err != nil {
			return err
		}
		s.Client = client
	}
	s.router = goredis.NewRouter(ctx, s.Client, &s.answered)
	s.useKeys()
	return nil
}

// isTagged reports whether the keys must share a slot.
func (s *Store) isTagged() bool { return s.router.IsRouted || s.crossSlot }

func (s *Store) useKeys() {
	s.streams = s.streams[:0]
	for _, keys := range s.Keys.Streams(s.Name, s.isTagged()) {
		s.streams = append(s.streams, &stream{Stream: rotate.Stream{Keys: keys}})
	}
	s.nameMarker()
}

func (s *Store) write(ctx context.Context, parts []*Part) error {
	if cluster, ok := s.Client.(reloader); ok {
		// If the master is frozen, know its successor by the time the read times out.
		defer time.AfterFunc(patience/2, func() { cluster.ReloadState(ctx) }).Stop()
	}
	for conflicts := 0; ; {
		if parts = open(parts); len(parts) == 0 {
			return nil
		}
		err := s.attempt(ctx, parts)
		if err == nil {
			continue
		}
		for _, stream := range s.streams {
			stream.Forget() // so that the next attempt looks for the marker
		}
		if !s.crossSlot && redis.HasErrorPrefix(err, "CROSSSLOT") {
			s.crossSlot = true
			s.useKeys()
		} else if conflicts++; conflicts == maxConflicts || !errors.Is(err, redis.TxFailedErr) {
			return err
		}
	}
}

// open returns the parts that are still to be written.
func open(parts []*Part) []*Part {
	closed := func(p *Part) bool { return p.Done || p.Foreign != nil }
	if !slices.ContainsFunc(parts, closed) {
		return parts
	}
	return slices.DeleteFunc(slices.Clone(parts), closed)
}

// A reloader is a ClusterClient, which is not told of errors on its nodes' own clients.
type reloader interface{ ReloadState(context.Context) }

func (s *Store) reloadTopology(ctx context.Context) error {
	if cluster, ok := s.Client.(reloader); ok {
		cluster.ReloadState(ctx)
	} else if s.router.IsRouted {
		// Behind a wrapper, a plain command reloads it after MOVED or a failed dial.
		return s.Client.Exists(ctx, s.marker.Key).Err()
	}
	return nil
}

// Close waits for the store's chores and removes its marker, as far as ctx allows.
func (s *Store) Close(ctx context.Context) {
	s.index.wait(ctx)
	for _, stream := range s.streams {
		stream.merge.wait(ctx)
	}
	if s.marker.Spent != "" {
		var remove chore // if it fails, the marker expires
		remove.start(ctx, s, s.marker.Spent, func(ctx context.Context, _ goredis.Node) error { return s.Client.Del(ctx, s.marker.Spent).Err() })
		remove.wait(ctx)
	}
}
