package read

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// batchLines is about how many lines a search holds at once.
const batchLines = 10_000

// A Search selects the newest lines of some streams.
type Search struct {
	Limit int
	Since time.Time        // lines from before it are left out
	Match func(Entry) bool // nil matches every line

	least int         // how many lines of each list visit needs, if that is more than Limit
	visit func(*list) // if not nil, is given each list as it was read
}

// Run returns the lines that s selects, oldest first.
func (s Search) Run(ctx context.Context, client redis.UniversalClient, streams []Stream) ([]Entry, error) {
	want := max(s.Limit, s.least)
	if s.Match != nil && s.Limit > 0 {
		want = schema.MaxElements
	}
	batches, err := split(ctx, client, streams, want)
	if err != nil {
		return nil, err
	}
	var newest []Entry
	for _, batch := range batches {
		lists := listsOf(batch, want)
		if err := readLists(ctx, client, lists); err != nil {
			return nil, err
		}
		for _, l := range lists {
			if s.visit != nil {
				s.visit(l)
			}
			newest = s.merge(newest, l)
		}
	}
	sortEntries(newest)
	return newest, nil
}

// split divides streams into batches of at most batchLines, when up to want lines of each are read.
func split(ctx context.Context, client redis.UniversalClient, streams []Stream, want int) ([][]Stream, error) {
	if len(streams)*want <= batchLines {
		return [][]Stream{streams}, nil
	}
	peeks, err := peekAll(ctx, client, streams, peek{askLen: true})
	if err != nil {
		return nil, err
	}
	var batches [][]Stream
	start, lines := 0, 0
	for i, p := range peeks {
		n := min(p.Len, want)
		if lines += n; lines > batchLines {
			batches, start, lines = append(batches, streams[start:i]), i, n
		}
	}
	return append(batches, streams[start:]), nil
}

// merge adds the lines of l that are selected so far. Once newest is full it is kept sorted.
func (s Search) merge(newest []Entry, l *list) []Entry {
	if s.Limit == 0 {
		return nil
	}
	full := len(newest) == s.Limit
	entries := slices.DeleteFunc(l.entries(len(l.Lines)), func(e Entry) bool {
		// Most lines of most lists are too old to be worth matching or sorting.
		return e.at.Before(s.Since) || full && e.place.Before(newest[0].place) || s.Match != nil && !s.Match(e)
	})
	if newest = append(newest, entries...); len(entries) > 0 && len(newest) >= s.Limit {
		sortEntries(newest)
		newest = slices.Delete(newest, 0, len(newest)-s.Limit)
	}
	return newest
}
