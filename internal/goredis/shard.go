package goredis

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

// pageKeys is how many keys one SCAN looks at: about a millisecond of Redis's time.
const pageKeys = 1000

var errPaused = errors.New("scan paused")

// EachShard calls visit, concurrently, for every master of a Cluster or live shard of
// a Ring, and returns the first error. Any other client is visited itself, with
// an empty addr. That includes a wrapper that hides its client's ForEach methods:
// through one, a [Scan] covers a whole Cluster, but a random shard of a Ring.
func EachShard(ctx context.Context, client redis.UniversalClient, visit func(ctx context.Context, addr string, node redis.UniversalClient) error) error {
	type visitor = func(context.Context, *redis.Client) error
	each := func(ctx context.Context, node *redis.Client) (err error) {
		defer Survive(&err) // go-redis calls this on goroutines of its own
		return visit(ctx, node.Options().Addr, node)
	}
	switch c := client.(type) {
	case interface {
		ForEachMaster(context.Context, visitor) error
	}:
		return c.ForEachMaster(ctx, each)
	case interface {
		ForEachShard(context.Context, visitor) error
	}:
		return c.ForEachShard(ctx, each)
	}
	return visit(ctx, "", client)
}

// A Scan is one pass over a node's keys, taken in bounded steps. It must not be copied.
type Scan struct {
	pattern string

	// go-redis keeps its walk over a cluster's masters in the command, not in the cursor.
	cmd       *redis.ScanCmd
	node      redis.UniversalClient
	pagesLeft int
	paused    bool
}

// NewScan returns a Scan for the keys that match pattern.
func NewScan(pattern string) *Scan { return &Scan{pattern: pattern} }

// Step looks at about maxKeys more of node's keys and returns those that match,
// some perhaps not for the first time. After an error, or once it is done, the
// next step begins a new pass.
func (s *Scan) Step(ctx context.Context, node redis.UniversalClient, maxKeys int) (keys []string, done bool, err error) {
	s.node, s.pagesLeft = node, max(maxKeys/pageKeys, 1)
	if !s.paused {
		s.cmd = redis.NewScanCmd(ctx, s.fetch, "scan", uint64(0), "match", s.pattern, "count", pageKeys)
		s.cmd.SetErr(s.fetch(ctx, s.cmd))
	}
	s.paused = false
	keys = slices.Collect(s.cmd.Iterator().Vals(ctx))
	if err := s.cmd.Err(); err != nil {
		return nil, false, err
	}
	return keys, !s.paused, nil
}

// fetch gets the iterator its next page, or stops it with the command intact.
func (s *Scan) fetch(ctx context.Context, cmd redis.Cmder) error {
	if s.paused = s.pagesLeft == 0; s.paused {
		return errPaused
	}
	s.pagesLeft--
	return s.node.Process(ctx, cmd)
}
