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

// A Directory finds names and their streams. It is safe for concurrent use.
type Directory struct {
	Client redis.UniversalClient
	Keys   schema.Keys

	scanner
}

// Found is what a Directory found for some names. Streams are in order of name.
type Found struct {
	Possible []Stream
	Existing []Stream             // those that have lines or counts
	Indexed  map[string]time.Time // when a name last logged, if the index was read and has it
}

// Find looks for the streams of names, or of all names if there are none. Beside
// ErrUnknownName it returns what it found for the others.
func (d *Directory) Find(ctx context.Context, names []string) (f Found, err error) {
	if f, err = d.Possible(ctx, names); err != nil {
		return Found{}, err
	}
	if f.Existing, err = existing(ctx, d.Client, f.Possible); err != nil {
		return Found{}, err
	}
	for _, name := range names {
		clean := d.Keys.Clean(name)
		if !slices.ContainsFunc(f.Existing, func(s Stream) bool { return s.Name == name || s.Name == clean }) {
			return f, fmt.Errorf("%w %q", ErrUnknownName, name)
		}
	}
	return f, nil
}

// Possible is like Find, but does not ask which streams exist.
func (d *Directory) Possible(ctx context.Context, names []string) (Found, error) {
	f := Found{Indexed: make(map[string]time.Time)}
	for _, name := range names {
		// A handler cleans its name. The book's code does not.
		f.Indexed[name], f.Indexed[d.Keys.Clean(name)] = time.Time{}, time.Time{}
	}
	if len(names) == 0 {
		if err := d.addAll(ctx, f.Indexed); err != nil {
			return Found{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Indexed)) {
		plain, tagged := d.Keys.Streams(name, false), d.Keys.Streams(name, true)
		for severity := range plain {
			f.Possible = append(f.Possible, Stream{name, severity, plain[severity]}, Stream{name, severity, tagged[severity]})
		}
	}
	return f, nil
}

func (d *Directory) addAll(ctx context.Context, names map[string]time.Time) error {
	pipe := goredis.Pipeline(d.Client)
	index := pipe.ZRevRangeWithScores(ctx, d.Keys.Names(), 0, schema.MaxElements-1)
	if err := send(ctx, pipe); err != nil {
		return err
	}
	if err := goredis.Await(ctx, func() error { return d.addScanned(ctx, names) }); err != nil {
		return fmt.Errorf("redislog: scanning for names: %w", err)
	}
	for _, z := range index.Val() {
		names[z.Member.(string)] = time.Unix(int64(z.Score), 0)
	}
	return nil
}

// AtLeast removes the streams whose severity is below lowest.
func AtLeast(streams []Stream, lowest int) []Stream {
	return slices.DeleteFunc(streams, func(s Stream) bool { return s.Severity < lowest })
}
