package rotate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// A Stream is the keys of one name and severity, and what is known of them.
type Stream struct {
	Keys schema.Stream

	// Foreign says which of the keys holds someone else's data, if one does.
	// Nothing may be written to the stream then.
	Foreign error

	stored            [2]Stored // as last read
	current, previous Target    // as last read or written
	known             bool      // current is what the last transaction left
}

// A Target is a slot as a transaction will find it once its labels are right.
type Target struct {
	schema.Slot
	Hour     schema.Hour
	Size     int         // of the set
	Before   schema.Slot // where the set is until then
	Deadline time.Time
}

// Forget has the stream read again before its next transaction.
func (s *Stream) Forget() { s.known = false }

// steady reports whether records of these hours can go to the current slot unseen.
// Until its hour ends only a writer with a fast clock, or a loss of keys, changes the label.
func (s *Stream) steady(hours []schema.Hour, now time.Time) bool {
	hour := schema.HourOf(now)
	return s.known && s.current.Hour >= hour && s.current.Deadline.Sub(now) >= minLife &&
		!slices.ContainsFunc(hours, func(h schema.Hour) bool { return h != hour })
}

// queueRead adds the commands that read s to pipe, and returns the function
// that takes in their replies. Each one fails on a key of another type, which
// MGET would show as missing.
func (s *Stream) queueRead(ctx context.Context, pipe redis.Pipeliner) func(now time.Time) {
	first := pipe.Len()
	pipe.LLen(ctx, s.Keys.Recent)
	pipe.LLen(ctx, s.Keys.Details)
	pipe.ZCard(ctx, s.Keys.Examples)
	pipe.StrLen(ctx, s.Keys.Lock)
	pipe.StrLen(ctx, s.Keys.Merged)
	counter := pipe.Get(ctx, s.Keys.Counter)
	current, previous := queueSlot(ctx, pipe, s.Keys.Current), queueSlot(ctx, pipe, s.Keys.Previous)
	cmds := pipe.Cmds()[first:]

	return func(now time.Time) {
		s.stored, s.known, s.Foreign = [...]Stored{current(), previous()}, false, nil
		s.current, s.previous = target(s.Keys.Current, s.stored[0], now), target(s.Keys.Previous, s.stored[1], now)
		if _, err := counter.Int64(); err != nil && !errors.Is(err, redis.Nil) {
			s.Foreign = fmt.Errorf("key %s holds something other than a number", s.Keys.Counter)
		}
		for _, cmd := range cmds {
			s.Foreign = cmp.Or(Foreign(cmd), s.Foreign)
		}
	}
}

func queueSlot(ctx context.Context, pipe redis.Pipeliner, keys schema.Slot) func() Stored {
	label, ttl := pipe.Get(ctx, keys.Label), pipe.PTTL(ctx, keys.Label)
	size, ledger := pipe.ZCard(ctx, keys.Counts), pipe.StrLen(ctx, keys.Ledger)
	return func() Stored {
		return Stored{schema.ParseHour(label.Val()), ttl.Val(), int(size.Val()), ledger.Val() > 0}
	}
}

// Foreign returns an error that names cmd's key, if Redis found it to be of another type.
func Foreign(cmd redis.Cmder) error {
	if err := cmd.Err(); goredis.IsWrongType(err) {
		return fmt.Errorf("key %s: %w", cmd.Args()[1], err)
	}
	return nil
}

// target returns a slot as it was read. Deadlines are whole seconds, so one can
// be recovered from its TTL; Redis 6.2 has no command that returns it.
func target(keys schema.Slot, stored Stored, now time.Time) Target {
	const readingError = 5 * time.Millisecond
	deadline := now.Add(stored.TTL + readingError).Truncate(time.Second)
	return Target{Slot: keys, Hour: stored.Hour, Size: stored.Size, Before: keys, Deadline: deadline}
}
