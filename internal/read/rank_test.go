package read

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

const thisHour schema.Hour = 500_000

type counts = map[string]int64

// start returns a stream that has only a current set, of age hours ago.
func start(age schema.Hour, c counts) *tally {
	s := set{hour: thisHour - age}
	for message, n := range c {
		s.counts, s.total = append(s.counts, member{message, n}), s.total+n
	}
	return &tally{Stream: &Stream{Name: "api"}, wantSets: 2, sets: [2]set{s, {hour: schema.NoHour}}}
}

// last returns a stream that has only a :last set.
func last(age schema.Hour, c counts) *tally {
	t := start(age, c)
	t.sets[0], t.sets[1] = t.sets[1], t.sets[0]
	return t
}

func pruned(t *tally, slack int64) *tally {
	for i := range t.sets {
		t.sets[i].pruned, t.sets[i].slack = true, slack
	}
	return t
}

func under(name string, severity int, t *tally) *tally {
	t.Stream = &Stream{Name: name, Severity: severity}
	return t
}

func describe(rows []*Row) (lines []string) {
	bound := map[bool]string{true: "+"}
	for _, r := range rows {
		line := fmt.Sprintf("%s %d%s", r.Text, r.Count, bound[r.LowerBound])
		if r.HasPrevious {
			line += fmt.Sprintf(" after %d%s", r.Previous, bound[r.PreviousLowerBound])
		}
		if r.HasRate {
			line += fmt.Sprintf(" x%.3g", r.Rate)
		}
		if r.New {
			line += " NEW"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRankWithoutDetails(t *testing.T) {
	const half = 30 * time.Minute
	unlabelled := start(0, counts{"a": 3})
	unlabelled.sets[0].hour = schema.NoHour
	for _, c := range []struct {
		name        string
		elapsed     time.Duration
		sets        []*tally
		live, stale []string
	}{
		{"adjacent hours", half, []*tally{start(0, counts{"steady": 5, "spike": 30, "new": 7}), last(1, counts{"steady": 10, "spike": 20, "gone": 8})},
			[]string{"spike 30 after 20 x3", "new 7 after 0 NEW", "steady 5 after 10 x1", "gone 0 after 8 x0"}, nil},
		{"not yet rotated", half, []*tally{start(1, counts{"a": 10}), last(2, counts{"b": 99})}, []string{"a 0 after 10 x0"}, nil},
		{"quiet for days", half, []*tally{start(27*24, counts{"a": 10}), last(27*24+1, counts{"b": 1})}, nil, []string{"a 10"}},
		{"no label", half, []*tally{unlabelled}, nil, []string{"a 3"}},
		{"far future", half, []*tally{start(-2, counts{"a": 3})}, nil, []string{"a 3"}},
		{"a fast writer rotated early", half, []*tally{start(-1, counts{"a": 3}), last(0, counts{"a": 4})}, []string{"a 7"}, nil},
		{"a name's first hour", half, []*tally{start(0, counts{"a": 3}), under("other", 0, start(1, nil))}, []string{"a 3"}, nil},
		{"an old name's first error", half, []*tally{under("api", 3, start(0, counts{"a": 3})), last(1, nil)}, []string{"a 3 after 0 NEW"}, nil},
		{"hours not adjacent", half, []*tally{start(0, counts{"again": 3, "new": 1}), last(5, counts{"again": 50})},
			[]string{"again 3 after 0", "new 1 after 0 NEW"}, nil},
		{"the hour before overflowed", half, []*tally{start(0, counts{"big": 50, "small": 9, "absent": 1}), pruned(last(1, counts{"big": 100, "small": 2}), 5)},
			[]string{"big 50 after 100+ x1", "small 9 after 2+", "absent 1 after 0+"}, nil},
		{"this hour overflowed", half, []*tally{pruned(start(0, counts{"big": 50}), 5), last(1, counts{"big": 100, "absent": 4})},
			[]string{"big 50+ after 100 x1", "absent 0+ after 4"}, nil},
		{"the first seconds", 2 * time.Second, []*tally{start(0, counts{"a": 100}), last(1, counts{"a": 6000})}, []string{"a 100 after 6000"}, nil},
		{"rare messages", 2 * time.Minute, []*tally{start(0, counts{"early": 1}), last(1, counts{"early": 1, "not due": 2})},
			[]string{"early 1 after 1 x1", "not due 0 after 2"}, nil},
		{"both key forms", half, []*tally{start(0, counts{"a": 1}), last(1, counts{"a": 4}), start(0, counts{"a": 2}), start(1, counts{"a": 2})},
			[]string{"a 3 after 6 x1"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := Query{Limit: 10}.rank(c.sets, thisHour.Start().Add(c.elapsed))
			if diff := cmp.Diff([][]string{c.live, c.stale}, [][]string{describe(got.Live), describe(got.Stale)}); diff != "" {
				t.Errorf("live and stale (-want +got):\n%s", diff)
			}
		})
	}
}

func TestDamagedDetailsDoNotPanicOrUndercut(t *testing.T) {
	e := details.Encoder{Retention: 7 * 24 * time.Hour}
	for age := range schema.Hour(4) {
		id, score := schema.ID("a"), schema.Score{Count: 30}
		e.Message(thisHour-age, id, "a", score, &details.Minutes{1: 10, 2: 10, 20: 10})
		e.Cause(thisHour-age, details.Cause{Message: id, Text: "why", Origin: "where"}, score)
	}
	random, now := rand.New(rand.NewPCG(1, 2)), thisHour.Start().Add(30*time.Minute)
	for i := range 2000 {
		element := slices.Clone(e.Elements()[0])
		for range 1 + random.IntN(3) {
			element[random.IntN(len(element))] = byte(random.IntN(256))
		}
		stream := start(0, counts{"a": 30})
		stream.details = []string{string(element)}
		q := Query{Limit: 10, Fold: i%2 == 0, Since: []time.Time{{}, {}, now.Add(-24 * time.Hour)}[i%3]}
		if !slices.ContainsFunc(q.rank([]*tally{stream}, now).Live, func(r *Row) bool { return r.Text == "a" && r.Count >= 30 }) {
			t.Fatalf("the set's count was lost beside %q", element)
		}
	}
}
