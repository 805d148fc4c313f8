package goredis

import (
	"context"
	"runtime"
	"sync"
	"weak"

	"github.com/redis/go-redis/v9"
)

// leastShare is room for one handler's write and the work beside it.
const leastShare = 4

// shares has a semaphore for each client that handlers use, by its options, for as long as the client lives.
var shares sync.Map

// withinShare runs f when it is its turn. However many handlers there are, together
// they take half of a server's pool, so the application does not queue behind them.
func withinShare(ctx context.Context, server redis.UniversalClient, f func() error) error {
	client, ok := server.(interface{ Options() *redis.Options })
	if !ok {
		return f() // a wrapper hides the pool
	}
	share := shareOf(client.Options())
	select {
	case share <- struct{}{}:
		defer func() { <-share }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func shareOf(options *redis.Options) chan struct{} {
	key := weak.Make(options)
	share, ok := shares.Load(key)
	if !ok {
		if share, ok = shares.LoadOrStore(key, make(chan struct{}, max(options.PoolSize/2, leastShare))); !ok {
			runtime.AddCleanup(options, shares.Delete, any(key))
		}
	}
	return share.(chan struct{})
}
