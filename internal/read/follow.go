package read

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// PollInterval is the time between polls. Tests shorten it.
var PollInterval = 200 * time.Millisecond

const (
	fullEvery  = 5  // so many intervals pass between full polls, and between retries
	fewStreams = 50 // so few that every poll can look at the empty ones too
)

// A follower remembers its place in the lists that a query selects.
type follower struct {
	*Reader
	Query

	started   bool
	startedAt time.Time // only if there may be old names yet to be found
	lastFull  time.Time
	cursors   []*cursor
}

// Follow yields the last q.Limit lines, and then new lines and errors until ctx ends or yield returns false.
func (r *Reader) Follow(ctx context.Context, q Query, yield func(Entry, error) bool) {
	f := follower{Reader: r, Query: q}
	for {
		entries, err := f.next(ctx, time.Since(f.lastFull) >= fullEvery*PollInterval)
		if ctx.Err() != nil || err != nil && !yield(Entry{}, err) || err == errNegativeLimit {
			return
		}
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
		pause := PollInterval
		if err != nil {
			pause = fullEvery * PollInterval
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// next returns the lines that are new, in time order. If Redis fails, no cursor moves.
func (f *follower) next(ctx context.Context, full bool) ([]Entry, error) {
	if !f.started {
		return f.start(ctx)
	}
	if full {
		streams, err := f.possible(ctx, f.Query)
		if err != nil {
			return nil, err
		}
		f.track(f.selected(streams))
		f.lastFull = time.Now()
	}
	return f.poll(ctx, full)
}

// start takes the backlog and the place after it from one read, so that there is
// neither gap nor repeat between them. An unknown name does not stop it.
func (f *follower) start(ctx context.Context) ([]Entry, error) {
	streams, err := f.possible(ctx, f.Query)
	if err != nil {
		return nil, err
	}
	_, unknown := f.existing(ctx, streams, f.Names)
	if unknown != nil && !errors.Is(unknown, ErrUnknownName) {
		return nil, unknown
	}
	if len(f.Names) == 0 && f.Partial() {
		f.startedAt = time.Now().Truncate(time.Second) // the book's lines tell no finer
	}
	var cursors []*cursor
	backlog, err := f.search(ctx, f.Query, f.selected(streams), overlap, func(l *list) { cursors = append(cursors, cursorAt(l)) })
	if err != nil {
		return nil, err
	}
	f.cursors, f.started, f.lastFull = cursors, true, time.Now()
	return backlog, unknown
}

// track gives each of streams a cursor, and drops any other that remembers nothing.
func (f *follower) track(streams []*Stream) {
	f.cursors = slices.DeleteFunc(f.cursors, (*cursor).empty)
	tracked := make(map[string]bool, len(f.cursors))
	for _, c := range f.cursors {
		tracked[c.Recent] = true
	}
	for _, s := range streams {
		if !tracked[s.Recent] {
			f.cursors = append(f.cursors, &cursor{Stream: s, since: f.startedAt})
		}
	}
}

// poll takes one round trip when nothing has changed. Unless it is full it
// trusts the counters, and looks only at lists that have had lines.
func (f *follower) poll(ctx context.Context, full bool) ([]Entry, error) {
	cursors := slices.Clone(f.cursors)
	if !full && len(cursors) > fewStreams {
		cursors = slices.DeleteFunc(cursors, (*cursor).empty)
	}
	peeks, err := ask(ctx, f.Reader, cursors, func(pipe redis.Pipeliner, c *cursor) peek { return c.peek(ctx, pipe, full) })
	if err != nil {
		return nil, err
	}
	type change struct {
		*list
		from, to *cursor
	}
	var changes []*change
	for i, c := range cursors {
		if want := c.want(peeks[i]); want > 0 {
			changes = append(changes, &change{list: &list{Stream: c.Stream, want: want}, from: c})
		}
	}
	var entries []Entry
	for pending := slices.Clone(changes); len(pending) > 0; {
		if _, err := take(ctx, f.Reader, pending); err != nil {
			return nil, err
		}
		// A list read too short is read again at its longest, which always settles it.
		pending = slices.DeleteFunc(pending, func(c *change) bool {
			next, fresh := c.from.advance(c.list)
			c.to, c.want, entries = next, schema.MaxElements, append(entries, fresh...)
			return next != nil
		})
	}
	for _, c := range changes {
		*c.from = *c.to
	}
	sortEntries(entries)
	return f.matching(entries), nil
}

// matching drops the entries that do not match, but leaves word of any gap before them.
func (f *follower) matching(entries []Entry) []Entry {
	kept := entries[:0]
	for _, e := range entries {
		if f.MatchLine == nil || f.MatchLine(e) {
			kept = append(kept, e)
		} else if e.Skipped > 0 {
			kept = append(kept, Entry{Stream: e.Stream, Skipped: e.Skipped})
		}
	}
	return kept
}
