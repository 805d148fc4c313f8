package redistest

import (
	"context"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Around is a go-redis hook that takes over each command or pipeline. It goes to Redis if send is called.
type Around func(ctx context.Context, cmds []redis.Cmder, send func() error) error

func (Around) DialHook(next redis.DialHook) redis.DialHook { return next }

func (f Around) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return f(ctx, []redis.Cmder{cmd}, func() error { return next(ctx, cmd) })
	}
}

func (f Around) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return f(ctx, cmds, func() error { return next(ctx, cmds) })
	}
}

// Before returns a hook that sees each command or pipeline, and refuses it if f fails.
func Before(f func([]redis.Cmder) error) Around {
	return func(_ context.Context, cmds []redis.Cmder, send func() error) error {
		if err := f(cmds); err != nil {
			return err
		}
		return send()
	}
}

// AroundWrite returns a hook that takes over each pipeline that has a handler's lines.
func AroundWrite(f func(cmds []redis.Cmder, send func() error) error) Around {
	return func(_ context.Context, cmds []redis.Cmder, send func() error) error {
		if slices.ContainsFunc(cmds, func(c redis.Cmder) bool { return c.Name() == "lpush" }) {
			return f(cmds, send)
		}
		return send()
	}
}

// HookedRing returns a Ring of servers, with hook on each shard. It sends no heartbeat for the hook to see.
func HookedRing(tb testing.TB, hook redis.Hook, servers ...*Server) *redis.Ring {
	addrs := make(map[string]string)
	for i, s := range servers {
		addrs[string(rune('a'+i))] = s.Addr
	}
	return closeAtEnd(tb, redis.NewRing(&redis.RingOptions{
		Addrs:       addrs,
		HeartbeatFn: func(context.Context, *redis.Client) bool { return true },
		NewClient: func(opts *redis.Options) *redis.Client {
			shard := redis.NewClient(opts)
			shard.AddHook(hook)
			return shard
		},
	}))
}
