package read

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// overlap is how many lines already seen a read includes, to prove where the new ones end.
const overlap = 16

var seed = maphash.MakeSeed()

func hash(line string) uint64 { return maphash.String(seed, line) }

func hashes(lines []string) []uint64 {
	sums := make([]uint64, len(lines))
	for i, line := range lines {
		sums[i] = hash(line)
	}
	return sums
}

// A cursor is how a list looked when it was last read.
//
// The counter alone says how many lines are new, unless the book's writer adds
// some without counting them, or a flush or a failover moves it. The hashes of
// the lines show when that has happened.
type cursor struct {
	*Stream
	counter int64
	length  int64
	seen    []uint64  // the newest lines, newest first
	since   time.Time // a line from before this is history, if nothing else tells
}

func (c *cursor) empty() bool { return c.length == 0 && c.counter == 0 }

// peek asks as little as will show a change. The book's writer can only be
// noticed by the list itself, which a full peek always looks at.
func (c *cursor) peek(ctx context.Context, pipe redis.Pipeliner, full bool) (p peek) {
	if c.counter > 0 {
		p.counter = getShort(ctx, pipe, c.Counter)
	}
	if full || c.counter == 0 {
		if p.length = pipe.LLen(ctx, c.Recent); len(c.seen) > 0 {
			p.line = pipe.LIndex(ctx, c.Recent, 0)
		}
	}
	return p
}

// want returns how many lines to read after p, with room for more to arrive
// meanwhile. It is zero if p shows no change.
func (c *cursor) want(p peek) int {
	var counted, grown int64
	if p.counter != nil {
		counted = count(p.counter) - c.counter
	}
	if p.length != nil {
		grown = p.length.Val() - c.length
	}
	if counted == 0 && grown == 0 && (p.line == nil || hash(p.line.Val()) == c.seen[0]) {
		return 0
	}
	return int(min(2*min(max(counted, grown, 0), schema.MaxElements)+2*overlap, schema.MaxElements))
}

// cursorAt returns the cursor that has seen all of l.
func cursorAt(l *list) *cursor {
	c := &cursor{Stream: l.Stream, counter: l.counter, length: l.length, seen: hashes(l.lines)}
	if len(l.lines) > 0 {
		c.since = line.TimeOf(l.lines[0])
	}
	return c
}

// advance returns the cursor at l, and the lines that are new since c, oldest first.
// The cursor is nil if it needs more of the list to tell.
func (c *cursor) advance(l *list) (*cursor, []Entry) {
	next := cursorAt(l)
	lines, added := next.seen, l.counter-c.counter
	whole := len(lines) < l.want || len(lines) >= int(min(l.length, schema.MaxElements))

	// As a rule the lines last seen are still there, behind at least as many as were counted.
	least := min(max(added, l.length-c.length, 0), int64(len(lines)))
	for fresh := int(least); fresh < len(lines) && len(c.seen) > 0; fresh++ {
		n := min(len(lines)-fresh, len(c.seen))
		if slices.Equal(lines[fresh:fresh+n], c.seen[:n]) && (whole || n >= min(overlap, len(c.seen))) {
			next.seen = slices.Concat(lines[:fresh], c.seen[:min(len(c.seen), schema.MaxElements-fresh)])
			return next, l.entries(fresh)
		}
	}
	if !whole {
		return nil, nil
	}

	// A failover can lose the newest lines. Those that it kept have their old positions.
	for i, line := range lines {
		if at := int64(i) - added; l.counter > 0 && at >= 0 && at < int64(len(c.seen)) && c.seen[at] == line {
			return next, l.entries(i)
		}
	}

	// No line is one that was seen. If the counter went back, Redis either started
	// afresh or went back further than is remembered, and only the times tell which.
	// The same goes for a list that was there all along, but found late.
	if added < 0 || len(c.seen) == 0 {
		for i, raw := range l.lines {
			if t := line.TimeOf(raw); !t.IsZero() && t.Before(c.since) {
				return next, l.entries(i)
			}
		}
	}
	if added < 0 {
		added = l.counter
	}
	entries := l.entries(len(lines))
	if len(entries) > 0 {
		entries[0].Skipped = max(added-int64(len(lines)), 0)
	}
	return next, entries
}
