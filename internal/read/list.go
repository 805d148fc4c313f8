package read

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/line"
)

// A list is the newest end of a stream's recent list, at one instant.
type list struct {
	*Stream
	want int // how many lines to read, from 1 to schema.MaxElements

	lines   []string  // newest first
	length  int64     // of the whole list
	counter int64     // the position of lines[0]; zero if the stream has no counter
	now     time.Time // by Redis's clock or the local one, whichever is ahead

	replies struct {
		before, after *redis.StringCmd
		lines         *redis.StringSliceCmd
		length        *redis.IntCmd
	}
}

func (l *list) queue(ctx context.Context, pipe redis.Pipeliner) {
	l.replies.before = getShort(ctx, pipe, l.Counter)
	l.replies.lines = pipe.LRange(ctx, l.Recent, 0, int64(l.want-1))
	l.replies.length = pipe.LLen(ctx, l.Recent)
	l.replies.after = getShort(ctx, pipe, l.Counter)
}

func (l *list) torn() bool { return l.replies.before.Val() != l.replies.after.Val() }

func (l *list) fill(now time.Time) {
	l.now = slices.MaxFunc([]time.Time{now, time.Now()}, time.Time.Compare)
	l.lines, l.length, l.counter = l.replies.lines.Val(), l.replies.length.Val(), count(l.replies.after)
}

// A peek is a look at a list that is much cheaper than reading it. What was not asked is nil.
type peek struct {
	counter *redis.StringCmd
	length  *redis.IntCmd
	line    *redis.StringCmd // at one end
}

// An Entry is one line of a list.
type Entry struct {
	*Stream
	Raw     string
	Seq     int64 // its position by the counter, from 1; zero if unknown
	Skipped int64 // lines just before it that a follower missed

	at    time.Time // its time or, if it has none, that of the line before it
	place time.Time // when it came, as far as its list tells
}

// entries returns the newest n lines of l, oldest first.
func (l *list) entries(n int) []Entry {
	entries := make([]Entry, 0, min(n, len(l.lines)))
	var at time.Time
	for i := cap(entries) - 1; i >= 0; i-- {
		if t := line.TimeOf(l.lines[i]); !t.IsZero() {
			at = t
		}
		entries = append(entries, Entry{Stream: l.Stream, Raw: l.lines[i], Seq: max(l.counter-int64(i), 0), at: at})
	}
	place(entries, l.now)
	return entries
}

// place works out when each of a list's entries came: no later than now, or than the next.
//
// Lines that are dated after now have a writer whose clock is fast. The newest shows by at
// least how much, and the others move back as far. One that is less than half as far ahead
// as the next is taken for another writer's.
func place(entries []Entry, now time.Time) {
	next := now
	var nextAhead, fastBy time.Duration
	for i := range slices.Backward(entries) {
		e := &entries[i]
		e.place = e.at
		if ahead := e.at.Sub(now); ahead > 0 {
			if fastBy == 0 || ahead < nextAhead/2 {
				fastBy = ahead
			}
			e.place, nextAhead = e.at.Add(-fastBy), ahead
		}
		if e.place.After(next) {
			e.place = next
		}
		next = e.place
	}
}

// sortEntries puts entries in time order, as far as that keeps the order of each list.
func sortEntries(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.place.Compare(b.place) })
}
