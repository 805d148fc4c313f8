package store

import (
	"context"

	"github.com/redislog/redislog/internal/goredis"
)

// A chore is work beside the log, which no call should wait for. Its errors are
// dropped: the log does not depend on it, and it comes round again.
type chore struct {
	done chan struct{} // closed when the last run has ended
}

// start runs f, which uses key, on a goroutine of its own, unless the last run has yet to end.
func (c *chore) start(ctx context.Context, s *Store, key string, f func(context.Context, goredis.Node) error) {
	if c.done != nil {
		select {
		case <-c.done:
		default:
			return
		}
	}
	done, router := make(chan struct{}), s.router
	c.done = done
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout+patience)
		defer cancel()
		_ = own(ctx, func(ctx context.Context) error {
			return router.Use(ctx, key, func(node goredis.Node) error { return f(ctx, node) })
		})
	}()
}

// wait returns when the last run, or ctx, has ended.
func (c *chore) wait(ctx context.Context) {
	if c.done != nil {
		select {
		case <-c.done:
		case <-ctx.Done():
		}
	}
}
