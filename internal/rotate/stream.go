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

// A Stream is the keys of one name and severity, and what a Guard last read of them.
type Stream struct {
	Keys schema.Stream

	// Foreign says which of the keys holds someone else's data, if one does.
	// Nothing may be written to the stream then.
	Foreign error

	current, previous Stored
	label             string    // the current slot's, as stored
	now               time.Time // Redis's clock at the read
	complete          bool      // the previous slot was read too, and nothing committed since
	settled           bool      // the last write changed no label, so the next probably will not
}

// A Target is a slot as a transaction will find it once its labels are right.
type Target struct {
	schema.Slot
	Hour     schema.Hour
	Size     int         // of the set
	Before   schema.Slot // where the set is until then
	Deadline time.Time
	Opened   bool // by this transaction
}

// A Turn is where one transaction puts a stream's counts.
type Turn struct {
	Current, Previous Target
	now               schema.Hour
}

// Target returns the slot that counts the records of hour h, or nil if h is older than both.
func (t *Turn) Target(h schema.Hour) *Target {
	switch countsIn(h, t.Current.Hour, t.now) {
	case t.Current.Hour:
		return &t.Current
	case t.Previous.Hour:
		return &t.Previous
	}
	return nil
}

// SetSize records the size of the current set, as a transaction has reported it.
func (s *Stream) SetSize(n int) { s.current.Size = n }

// steady reports whether records of these hours can go to the current slot as it stands.
func (s *Stream) steady(hours []schema.Hour) bool {
	return s.current.Hour <= schema.HourOf(s.now) && !s.current.expiring() &&
		!slices.ContainsFunc(hours, func(h schema.Hour) bool { return h != s.current.Hour })
}

// queueRead adds the commands that read s to pipe, and returns the function
// that takes in their replies. Each one fails on a key of another type, which
// MGET would show as missing.
func (s *Stream) queueRead(ctx context.Context, pipe redis.Pipeliner, complete bool) func(now time.Time) {
	first := pipe.Len()
	pipe.LLen(ctx, s.Keys.Recent)
	pipe.ZCard(ctx, s.Keys.Examples)
	counter := pipe.Get(ctx, s.Keys.Counter)
	current := queueSlot(ctx, pipe, s.Keys.Current)
	previous := func() Stored { return Stored{Hour: schema.NoHour} }
	if complete {
		previous = queueSlot(ctx, pipe, s.Keys.Previous)
	}
	cmds := pipe.Cmds()[first:]

	return func(now time.Time) {
		s.current, s.previous, s.now, s.complete = current(), previous(), now, complete
		s.label, s.Foreign = s.current.Hour.String(), nil
		if _, err := counter.Int64(); err != nil && !errors.Is(err, redis.Nil) {
			s.Foreign = fmt.Errorf("key %s holds something other than a number", s.Keys.Counter)
		}
		for _, cmd := range cmds {
			s.Foreign = cmp.Or(Foreign(cmd), s.Foreign)
		}
		s.settled = s.settled && s.Foreign == nil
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
func (s *Stream) target(keys schema.Slot, stored Stored) Target {
	const readingError = 5 * time.Millisecond
	deadline := s.now.Add(stored.TTL + readingError).Truncate(time.Second)
	return Target{Slot: keys, Hour: stored.Hour, Size: stored.Size, Before: keys, Deadline: deadline}
}

// Turn adds to tx whatever rotation or repair s needs before records of these
// hours are counted. The guard must have been prepared for them.
func (g *Guard) Turn(tx *Tx, s *Stream, hours []schema.Hour) Turn {
	t := Turn{s.target(s.Keys.Current, s.current), s.target(s.Keys.Previous, s.previous), schema.HourOf(s.now)}
	if s.settled = s.steady(hours); s.settled {
		return t
	}
	p := Decide(s.current, s.previous, hours, t.now)
	cur, prev := &t.Current, &t.Previous
	cur.Hour, prev.Hour = p.Current, p.Previous

	if p.Merge {
		tx.Add("zunionstore", cur.Counts, 2, cur.Counts, prev.Counts)
		tx.Trim(cur.Counts)
		cur.Size += prev.Size
	}
	if p.DropPrevious {
		tx.Add("unlink", prev.Counts, prev.Label, prev.Ledger)
		prev.Size = 0
	}
	if p.Shift {
		tx.Add("rename", cur.Counts, prev.Counts)
		if s.current.HasLedger {
			tx.Add("rename", cur.Ledger, prev.Ledger)
		}
		prev.Size, prev.Before, cur.Size = cur.Size, cur.Slot, 0
	}
	if p.DropCurrent {
		tx.Add("unlink", cur.Counts, cur.Ledger)
		cur.Size = 0
	}

	// Counted from the hour's end, so that even an hour's retention reaches the next hour.
	from := s.now
	if end := (p.Current + 1).Start(); end.After(from) {
		from = end
	}
	deadline := from.Add(g.retention + localClockMargin + time.Second).Truncate(time.Second)
	if p.OpenCurrent {
		tx.Add("unlink", s.Keys.Examples)
		tx.open(cur, true, deadline)
	}
	if p.OpenCurrent || p.OpenPrevious {
		tx.open(prev, p.OpenPrevious, deadline)
	}
	return t
}
