package read

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

// PollInterval is the time between polls. Tests shorten it.
var PollInterval = 200 * time.Millisecond

const (
	fullEvery  = 5  // so many intervals pass between full polls, and between retries
	fewStreams = 50 // so few that every poll can look at the empty ones too
)

// A Follower remembers its place in the lists of some names.
type Follower struct {
	Directory *Directory
	Names     []string         // none means all
	Lowest    int              // severity
	Backlog   int              // how many old lines to start with
	Since     time.Time        // how old they may be
	Match     func(Entry) bool // nil matches every line

	started   bool
	startedAt time.Time // only if there may be old names yet to be found
	lastFull  time.Time
	cursors   []*cursor
}

// Run yields lines and errors until ctx ends or yield returns false.
func (f *Follower) Run(ctx context.Context, yield func(Entry, error) bool) {
	for {
		entries, err := f.next(ctx, time.Since(f.lastFull) >= fullEvery*PollInterval)
		if ctx.Err() != nil || err != nil && !yield(Entry{}, err) {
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
func (f *Follower) next(ctx context.Context, full bool) ([]Entry, error) {
	if !f.started {
		return f.start(ctx)
	}
	if full {
		found, err := f.Directory.Possible(ctx, f.Names)
		if err != nil {
			return nil, err
		}
		f.track(AtLeast(found.Possible, f.Lowest))
		f.lastFull = time.Now()
	}
	return f.poll(ctx, full)
}

// start takes the backlog and the place after it from one read, so that there is
// neither gap nor repeat between them. An unknown name does not stop it.
func (f *Follower) start(ctx context.Context) ([]Entry, error) {
	found, unknown := f.Directory.Find(ctx, f.Names)
	if unknown != nil && !errors.Is(unknown, ErrUnknownName) {
		return nil, unknown
	}
	if len(f.Names) == 0 && f.Directory.Partial() {
		f.startedAt = time.Now().Truncate(time.Second) // the book's lines tell no finer
	}
	var cursors []*cursor
	search := Search{Limit: f.Backlog, Since: f.Since, Match: f.Match, least: overlap, visit: func(l *list) {
		c := &cursor{stream: l.Stream}
		c.advance(l, update{seen: hashes(l.Lines)})
		cursors = append(cursors, c)
	}}
	backlog, err := search.Run(ctx, f.Directory.Client, AtLeast(found.Possible, f.Lowest))
	if err != nil {
		return nil, err
	}
	f.cursors, f.started, f.lastFull = cursors, true, time.Now()
	return backlog, unknown
}

// track gives each of streams a cursor, and drops any other that remembers nothing.
func (f *Follower) track(streams []Stream) {
	f.cursors = slices.DeleteFunc(f.cursors, (*cursor).empty)
	tracked := make(map[string]bool, len(f.cursors))
	for _, c := range f.cursors {
		tracked[c.stream.Recent] = true
	}
	for _, s := range streams {
		if !tracked[s.Recent] {
			f.cursors = append(f.cursors, &cursor{stream: s, since: f.startedAt})
		}
	}
}

// poll takes one round trip when nothing has changed. Unless it is full it
// trusts the counters, and looks only at lists that have had lines.
func (f *Follower) poll(ctx context.Context, full bool) ([]Entry, error) {
	var cursors []*cursor
	var peeks []peek
	for _, c := range f.cursors {
		if full || !c.empty() || len(f.cursors) <= fewStreams {
			cursors, peeks = append(cursors, c), append(peeks, c.peek(full))
		}
	}
	if err := readPeeks(ctx, f.Directory.Client, peeks); err != nil {
		return nil, err
	}

	var changed []*cursor
	var lists []*list
	for i, c := range cursors {
		if c.changed(peeks[i]) {
			changed, lists = append(changed, c), append(lists, &list{Stream: c.stream, Want: c.want(peeks[i])})
		}
	}
	// A list read too short is read again at its longest, which always settles it.
	updates := make([]update, len(lists))
	settled := make([]bool, len(lists))
	for pending := slices.Clone(lists); len(pending) > 0; {
		if err := readLists(ctx, f.Directory.Client, pending); err != nil {
			return nil, err
		}
		pending = pending[:0]
		for i, l := range lists {
			if settled[i] {
				continue
			}
			if updates[i], settled[i] = changed[i].compare(l); !settled[i] {
				l.Want, pending = schema.MaxElements, append(pending, l)
			}
		}
	}

	var entries []Entry
	for i, c := range changed {
		entries = append(entries, c.advance(lists[i], updates[i])...)
	}
	sortEntries(entries)
	return f.matching(entries), nil
}

// matching drops the entries that do not match, but leaves word of any gap before them.
func (f *Follower) matching(entries []Entry) []Entry {
	kept := entries[:0]
	for _, e := range entries {
		if f.Match == nil || f.Match(e) {
			kept = append(kept, e)
		} else if e.Skipped > 0 {
			kept = append(kept, Entry{Stream: e.Stream, Skipped: e.Skipped})
		}
	}
	return kept
}
