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
func (d *Directory) Partial() bool { return d.partial.Load() }

// addScanned adds the names that the scan has found, after another step if one is due.
func (d *Directory) addScanned(ctx context.Context, names map[string]time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.scanned) >= scanEvery {
		if err := d.scan(ctx); err != nil {
			return err
		}
	}
	partial := false
	for _, p := range d.shards {
		partial = partial || p.previous == nil
		for _, found := range [...]map[string]bool{p.previous, p.names} {
			for name := range found {
				if len(names) < schema.MaxElements {
					names[name] = time.Time{}
				}
			}
		}
	}
	d.partial.Store(partial || len(names) == schema.MaxElements)
	return nil
}

// scan takes every shard a step further.
func (d *Directory) scan(ctx context.Context) error {
	nodes, err := goredis.Shards(ctx, d.Client)
	if err != nil {
		return err
	}
	pattern, _ := d.Keys.Patterns()
	shards := make(map[string]*progress)
	for addr := range nodes {
		shards[addr] = cmp.Or(d.shards[addr], &progress{scan: goredis.NewScan(pattern), names: make(map[string]bool)})
	}
	err = goredis.Concurrently(slices.Collect(maps.Keys(nodes)), func(addr string) error { return d.advance(ctx, nodes[addr], shards[addr]) })
	if err == nil {
		d.shards, d.scanned = shards, time.Now()
	}
	return err
}

func (d *Directory) advance(ctx context.Context, node redis.UniversalClient, p *progress) error {
	keys, done, err := p.scan.Step(ctx, node, scanKeys)
	if goredis.IsUnavailable(err) {
		return nil // the index will have to do
	}
	for _, key := range keys {
		if name, _, ok := d.Keys.Owner(key); ok && len(name) <= maxNameBytes && len(p.names) < schema.MaxElements {
			p.names[name] = true
		}
	}
	if done {
		p.previous, p.names = p.names, make(map[string]bool)
	}
	return err
}
