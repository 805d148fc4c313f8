package read

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// maxScore keeps a score that is no count, such as +inf, from overflowing a sum.
const maxScore = 1 << 50

// A tally is all that a stream has counted, at one instant.
type tally struct {
	*Stream
	wantCurrent, wantLast, wantDetails bool // the labels and the counter are always read

	records int64  // by its counter
	sets    [2]set // the current one, and :last
	details []string

	// A handler's write changes the counter, and a rotation by the book's code the label.
	counter, label [2]*redis.StringCmd // before and after
	lastLabel      *redis.StringCmd
	members        [2]*redis.ZSliceCmd
	ledgers        [2]*redis.StringCmd
	elements       *redis.StringSliceCmd
}

// A set is the counts in one of a stream's two slots.
type set struct {
	hour   schema.Hour // schema.NoHour if its label is missing or malformed
	counts []member    // the highest schema.MaxElements
	total  int64
	pruned bool  // it may lack messages, or understate them
	slack  int64 // the most that a count can be understated
}

type member struct {
	message string
	count   int64
}

// countsIn returns the hour that s counts towards. Writers count into a set that
// is one hour ahead of now: another's clock is fast.
func (s *set) countsIn(now schema.Hour) schema.Hour {
	if s.hour == now+1 {
		return now
	}
	return s.hour
}

func (t *tally) queue(ctx context.Context, pipe redis.Pipeliner) {
	t.counter[0], t.label[0] = getShort(ctx, pipe, t.Counter), getShort(ctx, pipe, t.Current.Label)
	t.lastLabel = getShort(ctx, pipe, t.Previous.Label)
	for i, slot := range [...]schema.Slot{t.Current, t.Previous} {
		if [...]bool{t.wantCurrent, t.wantLast}[i] {
			t.members[i] = pipe.ZRevRangeWithScores(ctx, slot.Counts, 0, schema.MaxElements-1)
			t.ledgers[i] = pipe.GetRange(ctx, slot.Ledger, 0, schema.LedgerHeaderBytes-1)
		}
	}
	if t.wantDetails {
		t.elements = pipe.LRange(ctx, t.Details, 0, schema.MaxElements-1)
	}
	t.counter[1], t.label[1] = t.counter[0], t.label[0]
	if t.wantCurrent {
		t.counter[1], t.label[1] = getShort(ctx, pipe, t.Counter), getShort(ctx, pipe, t.Current.Label)
	}
}

func (t *tally) torn() bool {
	return t.counter[0].Val() != t.counter[1].Val() || t.label[0].Val() != t.label[1].Val()
}

// readTallies fills in tallies, given the Stream and the wants of each. It returns
// the time by Redis's clock, or the local one if Redis will not tell.
func readTallies(ctx context.Context, client redis.UniversalClient, tallies []*tally) (time.Time, error) {
	// The clock is read last, so that it is never behind a rotation.
	clock := redis.NewTimeCmd(ctx, "time")
	if err := take(ctx, client, tallies, clock); err != nil {
		return time.Time{}, err
	}
	for _, t := range tallies {
		t.records = count(t.counter[1])
		for i, label := range [...]*redis.StringCmd{t.label[1], t.lastLabel} {
			if t.sets[i] = (set{hour: schema.ParseHour(label.Val())}); t.members[i] != nil {
				t.sets[i].fill(t.members[i].Val(), schema.ParseLedger(t.ledgers[i].Val()))
			}
		}
		if t.elements != nil {
			t.details = t.elements.Val()
		}
	}
	if clock.Err() != nil {
		return time.Now(), nil
	}
	return clock.Val(), nil
}

func (s *set) fill(members []redis.Z, ledger schema.Ledger) {
	s.counts = make([]member, 0, len(members))
	for _, z := range members {
		if z.Score >= 1 {
			n := int64(min(z.Score, maxScore))
			s.counts, s.total = append(s.counts, member{z.Member.(string), n}), s.total+n
		}
	}
	s.pruned = len(members) > schema.ExactMessages
	if ledger.Hour != schema.NoHour && ledger.Hour == s.hour {
		s.pruned, s.slack = true, int64(min(ledger.Floor, maxScore))
	}
}

// addExamples gives each row the example that is kept beside its set. A :last set
// keeps none, and a set that has rotated since it was read has lost them.
func addExamples(ctx context.Context, client redis.UniversalClient, rows []*Row) error {
	pipe := goredis.Pipeline(client)
	var uses []func()
	for _, row := range rows {
		m := row.messages[0]
		if row.Example != "" || m.exampleIn == nil {
			continue
		}
		id := strconv.FormatInt(m.id, 10)
		lines := pipe.ZRevRangeByScore(ctx, m.exampleIn.Examples, &redis.ZRangeBy{Min: id, Max: id, Count: 1})
		label := getShort(ctx, pipe, m.exampleIn.Current.Label)
		uses = append(uses, func() {
			if len(lines.Val()) > 0 && schema.ParseHour(label.Val()) == m.exampleIn.sets[0].hour {
				row.Example = lines.Val()[0]
			}
		})
	}
	if err := send(ctx, pipe); err != nil {
		return err
	}
	for _, use := range uses {
		use()
	}
	return nil
}
