package read

import (
	"hash/maphash"
	"slices"
	"time"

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
	stream  Stream
	counter int64
	length  int
	seen    []uint64  // the newest lines, newest first
	since   time.Time // a line from before this is history, if nothing else tells
}

func (c *cursor) empty() bool { return c.length == 0 && c.counter == 0 }

// peek asks as little as will show a change. The book's writer can only be
// noticed by the list itself, which a full peek always looks at.
func (c *cursor) peek(full bool) peek {
	atList := full || c.counter == 0
	return peek{Stream: c.stream, askCounter: c.counter > 0, askLen: atList, askHead: atList && len(c.seen) > 0}
}

func (c *cursor) changed(p peek) bool {
	return p.Counter != c.counter || p.askLen && p.Len != c.length || p.askHead && hash(p.Head) != c.seen[0]
}

// want returns how many lines to read after p, with room for more to arrive meanwhile.
func (c *cursor) want(p peek) int {
	grown := max(p.Counter-c.counter, int64(p.Len-c.length), 0)
	return min(2*int(min(grown, schema.MaxElements))+2*overlap, schema.MaxElements)
}

// An update is what a list adds to a cursor.
type update struct {
	fresh   int      // how many of its lines are new
	skipped int64    // how many before those were trimmed unseen
	seen    []uint64 // the cursor's next hashes
}

// compare finds what is new in l. It returns false if it needs more of the list to tell.
func (c *cursor) compare(l *list) (update, bool) {
	lines := hashes(l.Lines)
	whole := len(lines) < l.Want || len(lines) >= min(l.Len, schema.MaxElements)
	added := l.Counter - c.counter

	// As a rule the lines last seen are still there, behind at least as many as were counted.
	least := min(max(added, int64(l.Len-c.length), 0), int64(len(lines)))
	for fresh := int(least); fresh < len(lines) && len(c.seen) > 0; fresh++ {
		n := min(len(lines)-fresh, len(c.seen))
		if slices.Equal(lines[fresh:fresh+n], c.seen[:n]) && (whole || n >= min(overlap, len(c.seen))) {
			return update{fresh: fresh, seen: slices.Concat(lines[:fresh], c.seen[:min(len(c.seen), schema.MaxElements-fresh)])}, true
		}
	}
	if !whole {
		return update{}, false
	}

	// A failover can lose the newest lines. Those that it kept have their old positions.
	for i, line := range lines {
		if at := int64(i) - added; l.Counter > 0 && at >= 0 && at < int64(len(c.seen)) && c.seen[at] == line {
			return update{fresh: i, seen: lines}, true
		}
	}

	// No line is one that was seen. If the counter went back, Redis either started
	// afresh or went back further than is remembered, and only the times tell which.
	// The same goes for a list that was there all along, but found late.
	if added < 0 || len(c.seen) == 0 {
		for i, raw := range l.Lines {
			if t := line.TimeOf(raw); !t.IsZero() && t.Before(c.since) {
				return update{fresh: i, seen: lines}, true
			}
		}
	}
	if added < 0 {
		added = l.Counter
	}
	return update{len(lines), max(added-int64(len(lines)), 0), lines}, true
}

// advance moves c to l, and returns the new lines, oldest first.
func (c *cursor) advance(l *list, u update) []Entry {
	c.counter, c.length, c.seen, c.since = l.Counter, l.Len, u.seen, time.Time{}
	if len(l.Lines) > 0 {
		c.since = line.TimeOf(l.Lines[0])
	}
	entries := l.entries(u.fresh)
	if len(entries) > 0 {
		entries[0].Skipped = u.skipped
	}
	return entries
}
