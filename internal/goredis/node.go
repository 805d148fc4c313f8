package goredis

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A Router leads a handler from a key to its server.
type Router struct {
	client   redis.UniversalClient
	IsRouted bool // client picks a server by key, as Cluster and Ring do
	answered *atomic.Bool
}

// NewRouter returns a Router that sets answered when the cluster, or the server in a Watch, has replied to anything.
func NewRouter(ctx context.Context, client redis.UniversalClient, answered *atomic.Bool) Router {
	r := Router{client, true, answered}
	// A type switch would miss a wrapped client, so it is asked to Watch no key:
	// a routed one refuses, any other runs the function, and none contacts Redis.
	_ = client.Watch(ctx, func(*redis.Tx) error { r.IsRouted = false; return nil })
	return r
}

// A Node is the way to the server that holds a key. A routed client's own pipelines
// will not do, since they scatter commands that have no key, such as MULTI.
type Node struct {
	client   redis.UniversalClient
	answered *atomic.Bool
	hidden   bool // behind a wrapper, where only a Watch of the key leads to it
}

// Use runs f with the Node of key, once the handlers' share of its connections has room.
func (r Router) Use(ctx context.Context, key string, f func(Node) error) error {
	node := Node{r.client, r.answered, r.IsRouted}
	if shard, err := ShardOf(ctx, r.client, key); err != nil {
		return err
	} else if shard != nil {
		node.client, node.hidden = shard, false
	}
	if _, ok := r.client.(cluster); ok {
		r.answered.Store(true)
	}
	return withinShare(ctx, node.client, func() error { return f(node) })
}

// Direct returns a client whose pipelines go to the server, or nil if a wrapper hides it.
func (n Node) Direct() redis.Cmdable {
	if n.hidden {
		return nil
	}
	return n.client
}

// Watch is go-redis's Watch in one round trip less: the WATCH of keys goes out
// with the pipeline first, which f must run before anything else. However f ends,
// go-redis clears the WATCH or closes the connection.
func (n Node) Watch(ctx context.Context, keys []string, f func(conn *redis.Tx, first redis.Pipeliner) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var routeBy []string
	if n.hidden {
		routeBy = keys
	}
	ran := false
	err := n.client.Watch(ctx, func(conn *redis.Tx) error {
		ran = true
		first := conn.Pipeline()
		if !n.hidden {
			conn.AddHook(deferWatch{first, n.answered})
			if err := conn.Watch(ctx, keys...).Err(); err != nil {
				return err
			}
		}
		err := f(conn, first)
		if redis.IsReadOnlyError(err) {
			// go-redis closes a connection to a demoted master when a command
			// gets READONLY, but not when a transaction does.
			conn.Del(ctx, keys[0]+"-") // no such key exists
		}
		if err != nil && !IsReply(err) {
			cancel() // or go-redis keeps retrying its UNWATCH on a dead connection
		}
		return err
	}, routeBy...)
	if err == nil && !ran {
		// ClusterClient.Watch returns nil when it runs out of redirections.
		return errors.New("the hash slot is being migrated")
	}
	return err
}

// deferWatch is a hook, on one redis.Tx alone, that moves its WATCH into a
// pipeline. A WATCH that was simply put there would be unknown to go-redis, which
// would then give the application a connection that is still watching.
type deferWatch struct {
	pipe     redis.Pipeliner
	answered *atomic.Bool
}

func (deferWatch) DialHook(next redis.DialHook) redis.DialHook { return next }

func (deferWatch) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (d deferWatch) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "watch" {
			return d.pipe.Process(ctx, Once{redis.NewCmd(ctx, cmd.Args()...)})
		}
		err := next(ctx, cmd)
		if err == nil { // a new connection's HELLO
			d.answered.Store(true)
		}
		return err
	}
}

// Once keeps go-redis from sending a command, or its pipeline, again after an error.
type Once struct{ *redis.Cmd }

func (Once) NoRetry() bool { return true }

// FirstError returns the first error among a pipeline's commands that is not
// expected, or err, the pipeline's own, if it failed without running them.
func FirstError(cmds []redis.Cmder, err error, expected func(redis.Cmder) bool) error {
	for _, cmd := range cmds {
		if cmd.Err() == nil {
			continue
		}
		if !expected(cmd) {
			return cmd.Err()
		}
		err = nil
	}
	return err
}
