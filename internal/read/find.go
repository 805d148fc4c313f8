package read

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// ErrUnknownName is the cause of the error for a name that has no keys.
var ErrUnknownName = errors.New("redislog: unknown name")

var errNegativeLimit = errors.New("redislog: Query.Limit is negative")

// find returns the streams that have lines or counts, of q's names or of all, at every
// severity. They are in order of name and severity.
func (r *Reader) find(ctx context.Context, q Query) ([]*Stream, error) {
	possible, err := r.possible(ctx, q)
	if err != nil {
		return nil, err
	}
	return r.existing(ctx, possible, q.Names)
}

// existing returns those of the possible streams that have lines or counts. Each of names must have one.
func (r *Reader) existing(ctx context.Context, possible []*Stream, names []string) ([]*Stream, error) {
	sizes, err := ask(ctx, r, possible, func(pipe redis.Pipeliner, s *Stream) [3]*redis.IntCmd {
		return [...]*redis.IntCmd{pipe.LLen(ctx, s.Recent), pipe.ZCard(ctx, s.Current.Counts), pipe.ZCard(ctx, s.Previous.Counts)}
	})
	if err != nil {
		return nil, err
	}
	var found []*Stream
	for i, size := range sizes {
		if size[0].Val()+size[1].Val()+size[2].Val() > 0 {
			found = append(found, possible[i])
		}
	}
	for _, name := range names {
		clean := r.Keys.Clean(name)
		if !slices.ContainsFunc(found, func(s *Stream) bool { return s.Name == name || s.Name == clean }) {
			return nil, fmt.Errorf("%w %q", ErrUnknownName, name)
		}
	}
	return found, nil
}

// possible is like find, but does not ask which streams exist.
func (r *Reader) possible(ctx context.Context, q Query) (streams []*Stream, err error) {
	if q.Limit < 0 {
		return nil, errNegativeLimit
	}
	indexed := make(map[string]time.Time)
	for _, name := range q.Names {
		// A handler cleans its name. The book's code does not.
		indexed[name], indexed[r.Keys.Clean(name)] = time.Time{}, time.Time{}
	}
	if len(q.Names) == 0 {
		if err := r.addAll(ctx, indexed); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(indexed)) {
		plain, tagged := r.Keys.Streams(name, false), r.Keys.Streams(name, true)
		for severity := range plain {
			streams = append(streams, &Stream{name, severity, plain[severity], indexed[name]}, &Stream{name, severity, tagged[severity], indexed[name]})
		}
	}
	return streams, nil
}

// addAll adds the names that the scan has found, and those of the index with their times.
func (r *Reader) addAll(ctx context.Context, names map[string]time.Time) error {
	pipe := goredis.Pipeline(r.Client)
	index := pipe.ZRevRangeWithScores(ctx, r.Keys.Names(), 0, schema.MaxElements-1)
	if err := send(ctx, pipe); err != nil {
		return err
	}
	if err := goredis.Await(ctx, func() error { return r.addScanned(ctx, names) }); err != nil {
		return fmt.Errorf("redislog: scanning for names: %w", err)
	}
	for _, z := range index.Val() {
		names[z.Member.(string)] = time.Unix(int64(z.Score), 0)
	}
	return nil
}

// selected removes the streams whose severity is below q's.
func (q Query) selected(streams []*Stream) []*Stream {
	return slices.DeleteFunc(streams, func(s *Stream) bool { return s.Severity < q.Lowest })
}
