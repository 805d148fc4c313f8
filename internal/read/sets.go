package read

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// maxScore keeps a score that is no count, such as +inf, from overflowing a sum.
const maxScore = 1 << 50

// A Set is the counts in one of a stream's two slots.
type Set struct {
	*Stream
	Last       bool        // it is the :last set
	Hour       schema.Hour // schema.NoHour if its label is missing or malformed
	Counts     []Count     // the highest schema.MaxElements, if they were asked for
	LowerBound bool        // it may lack messages, or understate them
	Slack      int64       // the most that a count can be understated
}

// IsCurrent reports whether s counts as of the hour that holds now. Writers count
// into a set that is one hour ahead: another's clock is fast.
func (s *Set) IsCurrent(now time.Time) bool {
	return s.Hour == schema.HourOf(now) || s.Hour == schema.HourOf(now)+1
}

// A Count is how often a message was logged.
type Count struct {
	Message string
	N       int64
}

type slotReplies struct {
	before, after, ledger *redis.StringCmd
	counts                *redis.ZSliceCmd
}

// slots is a snapshot of a stream's current and previous slots.
type slots struct {
	stream  *Stream
	counted [2]bool // whether to read the counts, or the label alone
	replies [2]slotReplies
}

func (s *slots) queue(ctx context.Context, pipe redis.Pipeliner) {
	keys := [...]schema.Slot{s.stream.Current, s.stream.Previous}
	for i, slot := range keys {
		s.replies[i].before = getShort(ctx, pipe, slot.Label)
	}
	for i, slot := range keys {
		r := &s.replies[i]
		r.after = r.before
		if s.counted[i] {
			r.counts = pipe.ZRevRangeWithScores(ctx, slot.Counts, 0, schema.MaxElements-1)
			r.ledger = pipe.GetRange(ctx, slot.Ledger, 0, schema.LedgerHeaderBytes-1)
			r.after = getShort(ctx, pipe, slot.Label)
		}
	}
}

func (s *slots) torn() bool {
	for _, r := range s.replies {
		if r.before.Val() != r.after.Val() {
			return true
		}
	}
	return false
}

// Sets returns the two sets of each stream, each under the label that it had when
// it was read, and the time by Redis's clock, or the local one if Redis will not
// tell. Below the lowest severity it leaves out the counts.
func Sets(ctx context.Context, client redis.UniversalClient, streams []Stream, lowest int) ([]Set, time.Time, error) {
	return readSets(ctx, client, streams, lowest, true)
}

// CurrentSets is like Sets, but keeps only the sets of the current hour.
func CurrentSets(ctx context.Context, client redis.UniversalClient, streams []Stream) ([]Set, time.Time, error) {
	sets, now, err := readSets(ctx, client, streams, 0, false)
	if slices.ContainsFunc(sets, func(s Set) bool { return s.Last && s.IsCurrent(now) }) {
		sets, now, err = readSets(ctx, client, streams, 0, true)
	}
	return slices.DeleteFunc(sets, func(s Set) bool { return !s.IsCurrent(now) }), now, err
}

func readSets(ctx context.Context, client redis.UniversalClient, streams []Stream, lowest int, withLast bool) ([]Set, time.Time, error) {
	snapshots := make([]*slots, len(streams))
	for i, s := range streams {
		counted := s.Severity >= lowest
		snapshots[i] = &slots{stream: &streams[i], counted: [...]bool{counted, counted && withLast}}
	}
	// The clock is read last, so that it is never behind a rotation.
	clock := redis.NewTimeCmd(ctx, "time")
	if err := take(ctx, client, snapshots, clock); err != nil {
		return nil, time.Time{}, err
	}
	now, err := clock.Result()
	if err != nil {
		now = time.Now()
	}
	sets := make([]Set, 0, 2*len(streams))
	for _, s := range snapshots {
		for i, r := range s.replies {
			set := Set{Stream: s.stream, Last: i == 1, Hour: schema.ParseHour(r.after.Val())}
			if r.counts != nil {
				set.fill(r.counts.Val(), schema.ParseLedger(r.ledger.Val()))
			}
			sets = append(sets, set)
		}
	}
	return sets, now, nil
}

func (s *Set) fill(members []redis.Z, ledger schema.Ledger) {
	s.Counts = make([]Count, 0, len(members))
	for _, z := range members {
		if z.Score >= 1 {
			s.Counts = append(s.Counts, Count{z.Member.(string), int64(min(z.Score, maxScore))})
		}
	}
	s.LowerBound = len(members) > schema.ExactMessages
	if ledger.Hour != schema.NoHour && ledger.Hour == s.Hour {
		s.LowerBound, s.Slack = true, int64(min(ledger.Floor, maxScore))
	}
}

// A Member is a message of a Set.
type Member struct {
	Set     *Set
	Message string
}

// Examples returns the example line of each member, or "" if it has none: a
// :last set keeps no examples, and a set that has rotated since has lost them.
func Examples(ctx context.Context, client redis.UniversalClient, members []Member) ([]string, error) {
	pipe := client.Pipeline()
	lines := make([]*redis.StringSliceCmd, len(members))
	labels := make([]*redis.StringCmd, len(members))
	for i, m := range members {
		if !m.Set.Last {
			id := strconv.FormatInt(schema.ID(m.Message), 10)
			lines[i] = pipe.ZRevRangeByScore(ctx, m.Set.Examples, &redis.ZRangeBy{Min: id, Max: id, Count: 1})
			labels[i] = getShort(ctx, pipe, m.Set.Current.Label)
		}
	}
	if err := send(ctx, pipe); err != nil {
		return nil, err
	}
	examples := make([]string, len(members))
	for i, m := range members {
		if lines[i] != nil && len(lines[i].Val()) > 0 && schema.ParseHour(labels[i].Val()) == m.Set.Hour {
			examples[i] = lines[i].Val()[0]
		}
	}
	return examples, nil
}
