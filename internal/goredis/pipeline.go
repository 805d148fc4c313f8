package goredis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Pipeline is client.Pipeline, for commands that have at most one key and are safe
// to send twice. Run it with Exec, under [Await] or [Survive].
//
// A Cluster or a Ring runs its own pipelines on goroutines of its own, where a panic
// in a shard's hook ends the process. This one goes to the shards directly, unless a
// wrapper hides them. It also gives each command the error of a hook that refuses it.
func Pipeline(client redis.UniversalClient) redis.Pipeliner {
	return pipeline{client.Pipeline(), client, redis.Cmdable.Pipeline}
}

// TxPipeline is to client.TxPipeline what [Pipeline] is to client.Pipeline.
func TxPipeline(client redis.UniversalClient) redis.Pipeliner {
	if _, ok := client.(cluster); ok {
		return client.TxPipeline() // it runs on the caller's goroutine, and follows redirections
	}
	return pipeline{client.Pipeline(), client, redis.Cmdable.TxPipeline}
}

type pipeline struct {
	redis.Pipeliner // only holds the commands
	client          redis.UniversalClient
	open            func(redis.Cmdable) redis.Pipeliner
}

// Exec returns the commands, and the error of the first that failed. After a panic
// in a hook, all have that as their error.
func (p pipeline) Exec(ctx context.Context) ([]redis.Cmder, error) {
	cmds := slices.Clone(p.Cmds())
	p.Discard()
	err := p.send(ctx, cmds)
	if _, ok := p.client.(cluster); ok && err == nil {
		err = p.redirect(ctx, cmds)
	}
	if err != nil {
		setErrors(cmds, err)
	}
	return cmds, firstError(cmds)
}

// send sends each shard its commands, all at once. It fails only if it cannot find
// a shard, or a hook panics: other errors are left in the commands.
func (p pipeline) send(ctx context.Context, cmds []redis.Cmder) error {
	byShard := make(map[*redis.Client][]redis.Cmder)
	key := "" // a command that has none goes with the one before it
	for _, cmd := range cmds {
		key = cmp.Or(keyOf(cmd), key)
		shard, err := ShardOf(ctx, p.client, key)
		if err != nil {
			return err
		}
		if shard == nil {
			run(ctx, p.open(p.client), cmds...)
			return nil
		}
		byShard[shard] = append(byShard[shard], cmd)
	}
	return Concurrently(slices.Collect(maps.Keys(byShard)), func(shard *redis.Client) error {
		run(ctx, p.open(shard), byShard[shard]...)
		return nil
	})
}

// redirect sends again what a cluster has not answered because a slot or a master has moved.
func (p pipeline) redirect(ctx context.Context, cmds []redis.Cmder) error {
	unanswered := slices.DeleteFunc(slices.Clone(cmds), isAnswered)
	if len(unanswered) == 0 {
		return nil
	}
	// This reloads the slots, and unlike ReloadState it waits for them.
	if _, err := listShards(ctx, p.client); err != nil {
		return err
	}
	if err := p.send(ctx, unanswered); err != nil {
		return err
	}
	// What is left is in a slot that is still moving, key by key, or on a node that is down.
	// A transaction follows ASK and retries, and unlike a lone command never goes to a replica.
	for _, cmd := range slices.DeleteFunc(unanswered, isAnswered) {
		if run(ctx, p.client.TxPipeline(), cmd); !isAnswered(cmd) {
			return cmd.Err()
		}
	}
	return nil
}

// run leaves the outcome in cmds, even if a hook fails without touching them.
func run(ctx context.Context, pipe redis.Pipeliner, cmds ...redis.Cmder) {
	setErrors(cmds, nil)
	_ = pipe.BatchProcess(ctx, cmds...) // it only queues them
	if _, err := pipe.Exec(ctx); firstError(cmds) == nil {
		setErrors(cmds, err)
	}
}

// keyOf returns the key of cmd, or "" if it has no arguments.
func keyOf(cmd redis.Cmder) (key string) {
	args := cmd.Args()[1:]
	if cmd.Name() == "memory" { // MEMORY USAGE key
		args = args[1:]
	}
	if len(args) > 0 {
		key, _ = args[0].(string)
	}
	return key
}

// isAnswered reports whether cmd has an outcome that another try would not change.
func isAnswered(cmd redis.Cmder) bool {
	return cmd.Err() == nil || IsAbsent(cmd.Err()) || IsUnavailable(cmd.Err())
}

func setErrors(cmds []redis.Cmder, err error) {
	for _, cmd := range cmds {
		cmd.SetErr(err)
	}
}

func firstError(cmds []redis.Cmder) error {
	return FirstError(cmds, nil, func(redis.Cmder) bool { return false })
}
