package read

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// batchLines is about how many lines a search holds at once.
const batchLines = 10_000

// Recent returns the newest lines that q selects, oldest first.
func (r *Reader) Recent(ctx context.Context, q Query) ([]Entry, error) {
	streams, err := r.find(ctx, q)
	if err != nil {
		return nil, err
	}
	return r.search(ctx, q, q.selected(streams), 0, func(*list) {})
}

// search returns the newest lines of streams that q selects. It reads at least so many
// lines of each list, and gives the list to visit.
func (r *Reader) search(ctx context.Context, q Query, streams []*Stream, least int, visit func(*list)) ([]Entry, error) {
	want := max(q.Limit, least)
	if q.MatchLine != nil && q.Limit > 0 {
		want = schema.MaxElements
	}
	batches, err := r.split(ctx, streams, want)
	if err != nil {
		return nil, err
	}
	var newest []Entry
	for _, streams := range batches {
		var batch []*list
		for _, s := range streams {
			batch = append(batch, &list{Stream: s, want: want})
		}
		if _, err := take(ctx, r, batch); err != nil {
			return nil, err
		}
		for _, l := range batch {
			visit(l)
			newest = q.merge(newest, l)
		}
	}
	sortEntries(newest)
	return newest, nil
}

// split divides streams into batches of at most batchLines, when up to want lines of each are read.
func (r *Reader) split(ctx context.Context, streams []*Stream, want int) (batches [][]*Stream, err error) {
	if len(streams)*want <= batchLines {
		return [][]*Stream{streams}, nil
	}
	lengths, err := ask(ctx, r, streams, func(pipe redis.Pipeliner, s *Stream) *redis.IntCmd { return pipe.LLen(ctx, s.Recent) })
	start, lines := 0, 0
	for i, length := range lengths {
		n := min(int(length.Val()), want)
		if lines += n; lines > batchLines {
			batches, start, lines = append(batches, streams[start:i]), i, n
		}
	}
	return append(batches, streams[start:]), err
}

// merge adds the lines of l that are selected so far. Once newest is full it is kept sorted.
func (q Query) merge(newest []Entry, l *list) []Entry {
	if q.Limit == 0 {
		return nil
	}
	full := len(newest) == q.Limit
	entries := slices.DeleteFunc(l.entries(len(l.lines)), func(e Entry) bool {
		// Most lines of most lists are too old to be worth matching or sorting.
		return e.at.Before(q.Since) || full && e.place.Before(newest[0].place) || q.MatchLine != nil && !q.MatchLine(e)
	})
	if newest = append(newest, entries...); len(entries) > 0 && len(newest) >= q.Limit {
		sortEntries(newest)
		newest = slices.Delete(newest, 0, len(newest)-q.Limit)
	}
	return newest
}

// bookLines is the length at which the book's code, which keeps no counter, trims a list.
const bookLines = 100

// Reach returns the time from which every line that q selects is still kept, or zero if all are.
func (r *Reader) Reach(ctx context.Context, q Query) (reach time.Time, err error) {
	streams, err := r.find(ctx, q)
	if err != nil {
		return reach, err
	}
	peeks, err := ask(ctx, r, q.selected(streams), func(pipe redis.Pipeliner, s *Stream) peek {
		return peek{getShort(ctx, pipe, s.Counter), pipe.LLen(ctx, s.Recent), pipe.LIndex(ctx, s.Recent, -1)}
	})
	for _, p := range peeks {
		counter, length := count(p.counter), p.length.Val()
		trimmed := counter > length || counter < length && length >= bookLines
		if t := line.TimeOf(p.line.Val()); trimmed && t.After(reach) {
			reach = t
		}
	}
	return reach, err
}
