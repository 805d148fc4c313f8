package goredis

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"
)

// pageKeys is how many keys one SCAN looks at: about a millisecond of Redis's time.
const pageKeys = 1000

var errPaused = errors.New("scan paused")

// A cluster or a ring is go-redis's client of that kind, or a wrapper that passes on its methods.
type (
	cluster interface {
		MasterForKey(context.Context, string) (*redis.Client, error)
	}
	ring interface {
		GetShardClientForKey(string) (*redis.Client, error)
	}
)

// ShardOf returns the master of a Cluster or the shard of a Ring that holds key.
// It returns nil for any other client, and for a wrapper that hides the way.
func ShardOf(ctx context.Context, client redis.UniversalClient, key string) (*redis.Client, error) {
	switch c := client.(type) {
	case cluster:
		return c.MasterForKey(ctx, key)
	case ring:
		return c.GetShardClientForKey(key)
	}
	return nil, nil
}

// Concurrently calls visit for all shards at once, and returns the first error. A panic is an error.
func Concurrently[Shard any](shards []Shard, visit func(Shard) error) error {
	errs := make([]error, len(shards))
	var wg sync.WaitGroup
	for i, shard := range shards {
		run := func() {
			defer Survive(&errs[i])
			errs[i] = visit(shard)
		}
		if len(shards) == 1 {
			run() // where package callsite can see whose command it is
		} else {
			wg.Go(run)
		}
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// Shards returns the masters of a Cluster that have slots, freshly loaded, or the live shards of a Ring,
// by address. Any other client is its own only shard, with an empty address. That includes
// a wrapper that hides its client's ForEach methods: through one, a [Scan] covers a
// whole Cluster, but a random shard of a Ring.
func Shards(ctx context.Context, client redis.UniversalClient) (map[string]redis.UniversalClient, error) {
	shards, err := listShards(ctx, client)
	c, ok := client.(cluster)
	if err != nil || !ok {
		return shards, err
	}
	// A master that has failed over stays on the list, without slots. go-redis tells who has one only by key.
	owners := make(map[string]redis.UniversalClient)
	for n := 0; n < numbersForEverySlot && len(owners) < len(shards); n++ {
		owner, err := c.MasterForKey(ctx, strconv.Itoa(n))
		if err != nil {
			return nil, err
		}
		owners[owner.Options().Addr] = owner
	}
	return owners, nil
}

// numbersForEverySlot is how many of the keys "0", "1", "2" and so on it takes to hash to all of a cluster's slots.
const numbersForEverySlot = 109_758

func listShards(ctx context.Context, client redis.UniversalClient) (map[string]redis.UniversalClient, error) {
	var mu sync.Mutex
	shards := make(map[string]redis.UniversalClient)
	add := func(_ context.Context, shard *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		shards[shard.Options().Addr] = shard
		return nil
	}
	type visitor = func(context.Context, *redis.Client) error
	switch c := client.(type) {
	case interface {
		ForEachMaster(context.Context, visitor) error
	}:
		return shards, c.ForEachMaster(ctx, add)
	case interface {
		ForEachShard(context.Context, visitor) error
	}:
		return shards, c.ForEachShard(ctx, add)
	}
	shards[""] = client
	return shards, nil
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
