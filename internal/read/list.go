package read

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// A list is the newest end of a stream's recent list, at one instant.
type list struct {
	Stream
	Want int // how many lines to read, from 1 to schema.MaxElements

	Lines   []string // newest first
	Len     int      // of the whole list
	Counter int64    // the position of Lines[0]; zero if the stream has no counter

	before, after *redis.StringCmd
	lines         *redis.StringSliceCmd
	length        *redis.IntCmd
}

func (l *list) queue(ctx context.Context, pipe redis.Pipeliner) {
	l.before = getShort(ctx, pipe, l.Stream.Counter)
	l.lines = pipe.LRange(ctx, l.Recent, 0, int64(min(l.Want, schema.MaxElements)-1))
	l.length = pipe.LLen(ctx, l.Recent)
	l.after = getShort(ctx, pipe, l.Stream.Counter)
}

func (l *list) torn() bool { return l.before.Val() != l.after.Val() }

// readLists fills in lists, given the Stream and Want of each.
func readLists(ctx context.Context, client redis.UniversalClient, lists []*list) error {
	if err := take(ctx, client, lists); err != nil {
		return err
	}
	for _, l := range lists {
		l.Lines, l.Len, l.Counter = l.lines.Val(), int(l.length.Val()), count(l.after)
	}
	return nil
}

func listsOf(streams []Stream, want int) []*list {
	lists := make([]*list, len(streams))
	for i, s := range streams {
		lists[i] = &list{Stream: s, Want: want}
	}
	return lists
}

// LastLogged returns the time of the newest line of each name that has one with a time.
func LastLogged(ctx context.Context, client redis.UniversalClient, streams []Stream) (map[string]time.Time, error) {
	peeks, err := peekAll(ctx, client, streams, peek{askHead: true})
	last := make(map[string]time.Time)
	for _, p := range peeks {
		if t := line.TimeOf(p.Head); t.After(last[p.Name]) {
			last[p.Name] = t
		}
	}
	return last, err
}

// bookLines is the length at which the book's code, which keeps no counter, trims a list.
const bookLines = 100

// Reach returns the time from which every line of streams is still kept, or zero if all are.
func Reach(ctx context.Context, client redis.UniversalClient, streams []Stream) (reach time.Time, err error) {
	peeks, err := peekAll(ctx, client, streams, peek{askCounter: true, askLen: true, askTail: true})
	for _, p := range peeks {
		trimmed := p.Counter > int64(p.Len) || p.Counter < int64(p.Len) && p.Len >= bookLines
		if t := line.TimeOf(p.Tail); trimmed && t.After(reach) {
			reach = t
		}
	}
	return reach, err
}

// count returns the value of a counter, or zero if it is not one.
func count(counter *redis.StringCmd) int64 {
	n, err := counter.Int64()
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// An Entry is one line of a list.
type Entry struct {
	*Stream
	Raw     string
	Seq     int64 // its position by the counter, from 1; zero if unknown
	Skipped int64 // lines just before it that a follower missed

	at    time.Time // its time or, if it has none, that of the line before it
	place time.Time // the same, but no later than the place of the next line in its list
}

// entries returns the newest n lines of l, oldest first.
func (l *list) entries(n int) []Entry {
	entries := make([]Entry, 0, min(n, len(l.Lines)))
	stream := l.Stream // a copy, so that one entry does not keep the whole list in memory
	var at time.Time
	for i := cap(entries) - 1; i >= 0; i-- {
		if t := line.TimeOf(l.Lines[i]); !t.IsZero() {
			at = t
		}
		entries = append(entries, Entry{Stream: &stream, Raw: l.Lines[i], Seq: max(l.Counter-int64(i), 0), at: at, place: at})
	}
	for i := len(entries) - 2; i >= 0; i-- {
		if next := entries[i+1].place; next.Before(entries[i].place) {
			entries[i].place = next
		}
	}
	return entries
}

// sortEntries puts entries in time order, as far as that keeps the order of each list.
func sortEntries(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.place.Compare(b.place) })
}
