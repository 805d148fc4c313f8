package read

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// A Peek is a look at a list that is much cheaper than reading it.
type Peek struct {
	Stream
	AskCounter, AskLen, AskHead, AskTail bool

	Counter    int64
	Len        int
	Head, Tail string // the newest line, and the oldest
}

// Peeks fills in what each of peeks asks for.
func Peeks(ctx context.Context, client redis.UniversalClient, peeks []Peek) error {
	pipe := client.Pipeline()
	var uses []func()
	for i := range peeks {
		p := &peeks[i]
		if p.AskCounter {
			counter := getShort(ctx, pipe, p.Stream.Counter)
			uses = append(uses, func() { p.Counter = count(counter) })
		}
		if p.AskLen {
			length := pipe.LLen(ctx, p.Recent)
			uses = append(uses, func() { p.Len = int(length.Val()) })
		}
		if p.AskHead {
			head := pipe.LIndex(ctx, p.Recent, 0)
			uses = append(uses, func() { p.Head = head.Val() })
		}
		if p.AskTail {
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
func peekAll(ctx context.Context, client redis.UniversalClient, streams []Stream, ask Peek) ([]Peek, error) {
	peeks := make([]Peek, len(streams))
	for i, s := range streams {
		ask.Stream = s
		peeks[i] = ask
	}
	return peeks, Peeks(ctx, client, peeks)
}
