// Package store puts batches into Redis, each exactly once.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// The connection pool is the application's too, so a connection is only leased.
const (
	// LeaseIdle is how long a lease may wait for its next write.
	LeaseIdle = time.Millisecond
	leaseMax  = 50 * time.Millisecond

	// patience ends go-redis's own retries, so that the writer's can begin.
	patience = 5 * time.Second
)

// Keys is one form of a name's keys.
type Keys struct {
	Marker  string
	Streams []schema.Stream // by severity
}

// Config describes a Store.
type Config struct {
	Client    redis.UniversalClient
	Rotator   *rotate.Rotator
	Name      string
	NamesKey  string
	Keys      func(writerID string, tagged bool) Keys // tagged keys share a hash slot
	Limit     int                                     // of a recent list
	Retention time.Duration
	Timeout   time.Duration
}

// A Store writes the batches of one handler. It is not safe for concurrent use.
type Store struct {
	Config
	id         string
	tagged     bool
	routed     bool // the client picks a connection by key
	markerKey  string
	streams    []stream
	lastCommit time.Time
	index      index
}

// A stream is what the store remembers of one severity.
type stream struct {
	rotate.Stream
	committed uint64 // the number of its last batch that is known to be in Redis
	doubt     doubt
	examples  sentExamples
}

// New returns a Store, without contacting Redis.
func New(cfg Config) *Store {
	s := &Store{Config: cfg, id: rand.Text()[:12]}
	s.useKeys(false)
	return s
}

// Severities returns the number of streams.
func (s *Store) Severities() int { return len(s.streams) }

func (s *Store) useKeys(tagged bool) {
	keys := s.Keys(s.id, tagged)
	if s.streams == nil {
		s.streams = make([]stream, len(keys.Streams))
	}
	s.tagged, s.markerKey = tagged, keys.Marker
	for i := range s.streams {
		s.streams[i].Stream = rotate.Stream{Keys: keys.Streams[i]}
	}
}

type ownKey struct{}

// IsOwn reports whether ctx is that of a store's command, as a client hook sees it.
func IsOwn(ctx context.Context) bool { return ctx != nil && ctx.Value(ownKey{}) != nil }

// Lease runs use with a connection. After an error it does what it can for the
// next lease to fare better.
func (s *Store) Lease(ctx context.Context, use func(*Lease) error) (err error) {
	defer survive(&err)
	ctx = context.WithValue(ctx, ownKey{}, s)
	s.announce(ctx)

	err = s.hold(ctx, use)
	// A type switch would miss wrapped clients, so ask: ClusterClient and Ring
	// refuse a Watch of no key without contacting Redis.
	if err != nil && !s.routed && strings.Contains(err.Error(), "Watch requires at least one key") {
		s.routed = true
		s.useKeys(true)
		err = s.hold(ctx, use)
	} else if !s.tagged && redis.HasErrorPrefix(err, "CROSSSLOT") {
		s.useKeys(true)
		err = s.hold(ctx, use)
	}

	if err != nil {
		s.index.due = time.Time{} // whatever failed may have lost the index too
		if s.routed {
			s.reloadTopology(ctx)
		}
	}
	return err
}

// A reloader is a ClusterClient, whose Watch never reloads the topology by itself.
type reloader interface{ ReloadState(context.Context) }

func (s *Store) reloadTopology(ctx context.Context) {
	if cluster, ok := s.Client.(reloader); ok {
		cluster.ReloadState(ctx)
		return
	}
	// Behind a wrapper, a plain command reloads it after MOVED or a failed dial.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.Client.Exists(ctx, s.markerKey)
}

func (s *Store) hold(ctx context.Context, use func(*Lease) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout+patience)
	defer cancel()
	if cluster, ok := s.Client.(reloader); ok {
		// If the master is frozen, know its successor by the time the read times out.
		defer time.AfterFunc(patience/2, func() { cluster.ReloadState(ctx) }).Stop()
	}
	l := &Lease{Store: s, ctx: ctx, start: time.Now()}
	l.busy = l.start.Sub(s.lastCommit) < LeaseIdle
	return s.Rotator.Hold(ctx, s.markerKey, s.routed, func(g *rotate.Guard) error {
		l.guard = g
		err := use(l)
		if redis.IsReadOnlyError(err) {
			// go-redis closes a connection to a demoted master when a command
			// gets READONLY, but not when a transaction does.
			g.Conn().Expire(ctx, s.markerKey, markerLife)
		}
		if err != nil {
			cancel() // or go-redis keeps retrying its UNWATCH on a dead connection
		}
		return err
	})
}

// survive turns a panic into an error. On the store's goroutines a panicking
// hook or a nil client would otherwise end the application.
func survive(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic in the Redis client: %v", r)
	}
}
