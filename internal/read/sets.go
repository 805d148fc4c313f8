package read

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// maxScore keeps a score that is no count, such as +inf, from overflowing a sum.
const maxScore = 1 << 50

// A tally is all that a stream has counted, at one instant.
type tally struct {
	*Stream
	wantSets    int // how many of sets to read; their labels and the counter always are
	wantDetails bool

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
	for i, slot := range []schema.Slot{t.Current, t.Previous}[:t.wantSets] {
		t.members[i] = pipe.ZRevRangeWithScores(ctx, slot.Counts, 0, schema.MaxElements-1)
		t.ledgers[i] = pipe.GetRange(ctx, slot.Ledger, 0, schema.LedgerHeaderBytes-1)
	}
	if t.wantDetails {
		t.elements = pipe.LRange(ctx, t.Details, 0, schema.MaxElements-1)
	}
	t.counter[1], t.label[1] = t.counter[0], t.label[0]
	if t.wantSets > 0 {
		t.counter[1], t.label[1] = getShort(ctx, pipe, t.Counter), getShort(ctx, pipe, t.Current.Label)
	}
}

func (t *tally) torn() bool {
	return t.counter[0].Val() != t.counter[1].Val() || t.label[0].Val() != t.label[1].Val()
}

func (t *tally) fill(time.Time) {
	t.records = count(t.counter[1])
	t.sets = [...]set{{hour: schema.ParseHour(t.label[1].Val())}, {hour: schema.ParseHour(t.lastLabel.Val())}}
	for i := range t.wantSets {
		t.sets[i].fill(t.members[i].Val(), schema.ParseLedger(t.ledgers[i].Val()))
	}
	if t.wantDetails {
		t.details = t.elements.Val()
	}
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
func (r *Reader) addExamples(ctx context.Context, rows []*Row) error {
	type example struct {
		lines *redis.StringSliceCmd
		label *redis.StringCmd
	}
	for _, row := range rows {
		rows = append(rows, row.Folded...)
	}
	lacking := slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return row.Example != "" || row.messages[0].exampleIn == nil })
	examples, err := ask(ctx, r, lacking, func(pipe redis.Pipeliner, row *Row) example {
		t, id := row.messages[0].exampleIn, strconv.FormatInt(row.messages[0].id, 10)
		return example{pipe.ZRevRangeByScore(ctx, t.Examples, &redis.ZRangeBy{Min: id, Max: id, Count: 1}), getShort(ctx, pipe, t.Current.Label)}
	})
	for i, e := range examples {
		if len(e.lines.Val()) > 0 && schema.ParseHour(e.label.Val()) == lacking[i].messages[0].exampleIn.sets[0].hour {
			lacking[i].Example = e.lines.Val()[0]
		}
	}
	for _, row := range rows {
		if len(row.Folded) > 0 {
			row.Example = cmp.Or(row.Example, row.Folded[0].Example)
		}
	}
	return err
}
