package read

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

const (
	scanEvery    = 30 * time.Second
	scanKeys     = 20_000 // of each shard, each time
	maxNameBytes = 256    // of a name that the book's code wrote
)

// A scanner finds names by a SCAN that it spreads over time and remembers.
type scanner struct {
	partial atomic.Bool

	mu      sync.Mutex // held during a scan, so that callers share one
	scanned time.Time
	shards  map[string]*progress // by address
}

// progress is how far the scan of one shard has come.
type progress struct {
	scan     *goredis.Scan
	names    map[string]bool // found in this pass
	previous map[string]bool // found in the last whole pass; nil before one has ended
}

// Partial reports whether the scan has so far left out keys or names.
func (r *Reader) Partial() bool { return r.partial.Load() }

// addScanned adds the names that the scan has found, after another step if one is due.
func (r *Reader) addScanned(ctx context.Context, names map[string]time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.scanned) >= scanEvery {
		if err := r.scan(ctx); err != nil {
			return err
		}
	}
	partial := false
	for _, p := range r.shards {
		partial = partial || p.previous == nil
		for _, found := range [...]map[string]bool{p.previous, p.names} {
			for name := range found {
				if len(names) < schema.MaxElements {
					names[name] = time.Time{}
				}
			}
		}
	}
	r.partial.Store(partial || len(names) == schema.MaxElements)
	return nil
}

// scan takes every shard a step further.
func (r *Reader) scan(ctx context.Context) error {
	nodes, err := goredis.Shards(ctx, r.Client)
	if err != nil {
		return err
	}
	pattern, _ := r.Keys.Patterns()
	shards := make(map[string]*progress)
	for addr := range nodes {
		shards[addr] = cmp.Or(r.shards[addr], &progress{scan: goredis.NewScan(pattern), names: make(map[string]bool)})
	}
	err = goredis.Concurrently(slices.Collect(maps.Keys(nodes)), func(addr string) error { return r.advance(ctx, nodes[addr], shards[addr]) })
	if err == nil {
		r.shards, r.scanned = shards, time.Now()
	}
	return err
}

func (r *Reader) advance(ctx context.Context, node redis.UniversalClient, p *progress) error {
	keys, done, err := p.scan.Step(ctx, node, scanKeys)
	if goredis.IsUnavailable(err) {
		return nil // the index will have to do
	}
	for _, key := range keys {
		if name, _, ok := r.Keys.Owner(key); ok && len(name) <= maxNameBytes && len(p.names) < schema.MaxElements {
			p.names[name] = true
		}
	}
	if done {
		p.previous, p.names = p.names, make(map[string]bool)
	}
	return err
}
