package read

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
)

// A peek is a look at a list that is much cheaper than reading it.
type peek struct {
	Stream
	askCounter, askLen, askHead, askTail bool

	Counter    int64
	Len        int
	Head, Tail string // the newest line, and the oldest
}

// readPeeks fills in what each of peeks asks for.
func readPeeks(ctx context.Context, client redis.UniversalClient, peeks []peek) error {
	pipe := goredis.Pipeline(client)
	var uses []func()
	for i := range peeks {
		p := &peeks[i]
		if p.askCounter {
			counter := getShort(ctx, pipe, p.Stream.Counter)
			uses = append(uses, func() { p.Counter = count(counter) })
		}
		if p.askLen {
			length := pipe.LLen(ctx, p.Recent)
			uses = append(uses, func() { p.Len = int(length.Val()) })
		}
		if p.askHead {
			head := pipe.LIndex(ctx, p.Recent, 0)
			uses = append(uses, func() { p.Head = head.Val() })
		}
		if p.askTail {
			tail := pipe.LIndex(ctx, p.Recent, -1)
			uses = append(uses, func() { p.Tail = tail.Val() })
		}
	}
	if err := send(ctx, pipe); err != nil {
		return err
	}
	for _, use := range uses {
		use()
	}
	return nil
}

// peekAll asks the same of each stream.
func peekAll(ctx context.Context, client redis.UniversalClient, streams []Stream, ask peek) ([]peek, error) {
	peeks := make([]peek, len(streams))
	for i, s := range streams {
		ask.Stream = s
		peeks[i] = ask
	}
	return peeks, readPeeks(ctx, client, peeks)
}
