package read

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// A Peek is the least that tells whether a list has changed.
type Peek struct {
	Stream
	AskCounter, AskLen, AskHead bool

	Counter int64
	Len     int
	Head    string // the newest line
}

// Peeks fills in what each of peeks asks for.
func Peeks(ctx context.Context, client redis.UniversalClient, peeks []Peek) error {
	pipe := client.Pipeline()
	type replies struct {
		counter, head *redis.StringCmd
		length        *redis.IntCmd
	}
	asked := make([]replies, len(peeks))
	for i, g := range peeks {
		if g.AskCounter {
			asked[i].counter = getShort(ctx, pipe, g.Stream.Counter)
		}
		if g.AskLen {
			asked[i].length = pipe.LLen(ctx, g.Recent)
		}
		if g.AskHead {
			asked[i].head = pipe.LIndex(ctx, g.Recent, 0)
		}
	}
	if err := send(ctx, pipe); err != nil {
		return err
	}
	for i, r := range asked {
		g := &peeks[i]
		if g.AskCounter {
			g.Counter = count(r.counter)
		}
		if g.AskLen {
			g.Len = int(r.length.Val())
		}
		if g.AskHead {
			g.Head = r.head.Val()
		}
	}
	return nil
}
