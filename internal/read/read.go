// Package read fetches streams from Redis: read-only, bounded, and in a few round
// trips however many there are. A key of the wrong type reads as missing.
//
// A [Directory] finds the streams. Their lines go to a [Search] or a [Follower].
// Their counts go to a [Ranker], which does no I/O between these steps:
//
//	tally    a stream's sets and details, as read          sets.go
//	history  the same by hour and message                  history.go
//	view     the hours that one table counts               view.go
//	Row      one message or pattern of a view              row.go, causes.go, sample.go
//	verdict  the trend in a row's minutes                  judge.go, trend.go
package read

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// A Stream is the keys of one name and severity, in one key form.
type Stream struct {
	Name     string
	Severity int
	schema.Stream
}

// existing returns those of streams that have lines or counts.
func existing(ctx context.Context, client redis.UniversalClient, streams []Stream) ([]Stream, error) {
	pipe := goredis.Pipeline(client)
	sizes := make([][3]*redis.IntCmd, len(streams))
	for i, s := range streams {
		sizes[i] = [...]*redis.IntCmd{pipe.LLen(ctx, s.Recent), pipe.ZCard(ctx, s.Current.Counts), pipe.ZCard(ctx, s.Previous.Counts)}
	}
	if err := send(ctx, pipe); err != nil {
		return nil, err
	}
	var found []Stream
	for i, size := range sizes {
		if size[0].Val()+size[1].Val()+size[2].Val() > 0 {
			found = append(found, streams[i])
		}
	}
	return found, nil
}

// A snapshot reads keys that must agree. It reads a key that changes with them
// both first and last, and is torn if a writer came in between.
type snapshot interface {
	queue(context.Context, redis.Pipeliner)
	torn() bool
}

// take fills the snapshots. They share a plain pipeline, because a transaction
// cannot span a cluster's slots. The rare one that is torn gets a transaction of
// its own. The optional commands go last, and may fail.
func take[S snapshot](ctx context.Context, client redis.UniversalClient, snapshots []S, optional ...redis.Cmder) error {
	pipe := goredis.Pipeline(client)
	for _, s := range snapshots {
		s.queue(ctx, pipe)
	}
	err := send(ctx, pipe, optional...)
	for _, s := range snapshots {
		if err == nil && s.torn() {
			tx := goredis.TxPipeline(client)
			s.queue(ctx, tx)
			err = exec(ctx, tx, tx.Len())
		}
	}
	return err
}

// send runs a plain pipeline, and then the optional commands, which may fail.
func send(ctx context.Context, pipe redis.Pipeliner, optional ...redis.Cmder) error {
	required := pipe.Len()
	if required > 0 {
		// PING is not flagged read-only, so it keeps a wrapped cluster client that
		// prefers replicas on the masters. Replicas lag unequally: a counter would go back.
		pipe.Ping(ctx)
	}
	if err := pipe.BatchProcess(ctx, optional...); err != nil {
		return err
	}
	return exec(ctx, pipe, required)
}

// exec runs pipe, and returns the first failure among the required commands that it begins with.
func exec(ctx context.Context, pipe redis.Pipeliner, required int) error {
	err := goredis.Await(ctx, func() error {
		cmds, _ := pipe.Exec(ctx) // its error is that of one of cmds
		for _, cmd := range cmds[:required] {
			if err := cmd.Err(); err != nil && !goredis.IsAbsent(err) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("redislog: reading from Redis: %w", err)
	}
	return nil
}

// getShort is GET for a label or a counter, bounded in case the key is neither.
func getShort(ctx context.Context, pipe redis.Pipeliner, key string) *redis.StringCmd {
	return pipe.GetRange(ctx, key, 0, 31)
}
