// Package read fetches streams from Redis: read-only, bounded, and in a few round
// trips however many there are. A key of the wrong type reads as missing.
//
// Each call of a [Reader] first finds its streams (find.go, scan.go). It then reads their
// lines (list.go, recent.go, follow.go) or their counts, which are ranked in these steps:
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
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// A Reader reads the keys of one prefix. It is safe for concurrent use.
type Reader struct {
	Client redis.UniversalClient
	Keys   schema.Keys

	scanner
	losses losses
}

// A Query is the root package's Query, which describes the fields, with its defaults applied.
type Query struct {
	Names          []string
	Lowest         int // severity
	Limit          int
	Since          time.Time
	Examples, Fold bool
	MatchLine      func(Entry) bool
	MatchMessage   func(s *Stream, text string) bool
}

// A Stream is the keys of one name and severity, in one key form.
type Stream struct {
	Name     string
	Severity int
	schema.Stream
	indexed time.Time // when the name last logged, if the index was read and has it
}

// ask sends, in one round trip, the commands that queue gives for each item, and returns them.
func ask[Item, Cmds any](ctx context.Context, r *Reader, items []Item, queue func(redis.Pipeliner, Item) Cmds) ([]Cmds, error) {
	pipe, cmds := goredis.Pipeline(r.Client), make([]Cmds, len(items))
	for i, item := range items {
		cmds[i] = queue(pipe, item)
	}
	if err := send(ctx, pipe); err != nil {
		return nil, err // after a timeout, go-redis may still be writing to cmds
	}
	return cmds, nil
}

// A snapshot reads keys that must agree. It reads a key that changes with them
// both first and last, and is torn if a writer came in between.
type snapshot interface {
	queue(context.Context, redis.Pipeliner)
	torn() bool
	fill(now time.Time) // takes in the replies
}

// take fills the snapshots. They share a plain pipeline, because a transaction
// cannot span a cluster's slots. The rare one that is torn gets a transaction of
// its own. It returns the time by Redis's clock, or the local one if Redis will not tell.
func take[S snapshot](ctx context.Context, r *Reader, snapshots []S) (time.Time, error) {
	pipe := goredis.Pipeline(r.Client)
	for _, s := range snapshots {
		s.queue(ctx, pipe)
	}
	clock := pipe.Time(ctx) // after the keys, so that it is never behind a rotation
	if err := send(ctx, pipe); err != nil {
		return time.Time{}, err
	}
	now := time.Now()
	if clock.Err() == nil {
		now = clock.Val()
	}
	for _, s := range snapshots {
		if s.torn() {
			tx := goredis.TxPipeline(r.Client)
			s.queue(ctx, tx)
			if err := exec(ctx, tx); err != nil {
				return time.Time{}, err
			}
		}
		s.fill(now)
	}
	return now, nil
}

// send is exec for a plain pipeline, which may be empty.
func send(ctx context.Context, pipe redis.Pipeliner) error {
	if pipe.Len() == 0 {
		return nil
	}
	// PING is not flagged read-only, so it keeps a wrapped cluster client that
	// prefers replicas on the masters. Replicas lag unequally: a counter would go back.
	pipe.Ping(ctx)
	return exec(ctx, pipe)
}

// exec runs pipe, and returns its first failure. A key may be absent, and PING and TIME may fail.
func exec(ctx context.Context, pipe redis.Pipeliner) error {
	err := goredis.Await(ctx, func() error {
		cmds, _ := pipe.Exec(ctx) // its error is that of one of cmds
		return goredis.FirstError(cmds, nil, func(cmd redis.Cmder) bool {
			return goredis.IsAbsent(cmd.Err()) || cmd.Name() == "ping" || cmd.Name() == "time"
		})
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

// count returns the value of a counter, or zero if it is not one.
func count(counter *redis.StringCmd) int64 {
	n, err := counter.Int64()
	if err != nil {
		return 0
	}
	return max(n, 0)
}
