package trend

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/schema"
)

const thisHour schema.Hour = 500_000

type counts = map[string]int64

func start(age schema.Hour, c counts) read.Set {
	s := read.Set{Stream: &read.Stream{Name: "api"}, Hour: thisHour - age}
	for message, n := range c {
		s.Counts = append(s.Counts, read.Count{Message: message, N: n})
	}
	return s
}

func last(age schema.Hour, c counts) read.Set {
	s := start(age, c)
	s.Last = true
	return s
}

func pruned(s read.Set, slack int64) read.Set {
	s.LowerBound, s.Slack = true, slack
	return s
}

func under(name string, severity int, s read.Set) read.Set {
	s.Stream = &read.Stream{Name: name, Severity: severity}
	return s
}

func describe(rows []*Row) (lines []string) {
	bound := map[bool]string{true: "+"}
	for _, r := range rows {
		line := fmt.Sprintf("%s %d%s", r.Message, r.Count, bound[r.LowerBound])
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

func TestRank(t *testing.T) {
	const half = 30 * time.Minute
	unlabelled := start(0, counts{"a": 3})
	unlabelled.Hour = schema.NoHour
	for _, c := range []struct {
		name        string
		elapsed     time.Duration
		sets        []read.Set
		live, stale []string
	}{
		{"adjacent hours", half, []read.Set{start(0, counts{"steady": 5, "spike": 30, "new": 7}), last(1, counts{"steady": 10, "spike": 20, "gone": 8})},
			[]string{"spike 30 after 20 x3", "new 7 after 0 NEW", "steady 5 after 10 x1", "gone 0 after 8 x0"}, nil},
		{"not yet rotated", half, []read.Set{start(1, counts{"a": 10}), last(2, counts{"b": 99})}, []string{"a 0 after 10 x0"}, nil},
		{"quiet for days", half, []read.Set{start(27*24, counts{"a": 10}), last(27*24+1, counts{"b": 1})}, nil, []string{"a 10"}},
		{"no label", half, []read.Set{unlabelled}, nil, []string{"a 3"}},
		{"far future", half, []read.Set{start(-2, counts{"a": 3})}, nil, []string{"a 3"}},
		{"a fast writer rotated early", half, []read.Set{start(-1, counts{"a": 3}), last(0, counts{"a": 4})}, []string{"a 7"}, nil},
		{"a name's first hour", half, []read.Set{start(0, counts{"a": 3}), under("other", 0, start(1, nil))}, []string{"a 3"}, nil},
		{"an old name's first error", half, []read.Set{under("api", 3, start(0, counts{"a": 3})), last(1, nil)}, []string{"a 3 after 0 NEW"}, nil},
		{"hours not adjacent", half, []read.Set{start(0, counts{"again": 3, "new": 1}), last(5, counts{"again": 50})},
			[]string{"again 3 after 0", "new 1 after 0 NEW"}, nil},
		{"the hour before overflowed", half, []read.Set{start(0, counts{"big": 50, "small": 9, "absent": 1}), pruned(last(1, counts{"big": 100, "small": 2}), 5)},
			[]string{"big 50 after 100+ x1", "small 9 after 2+", "absent 1 after 0+"}, nil},
		{"this hour overflowed", half, []read.Set{pruned(start(0, counts{"big": 50}), 5), last(1, counts{"big": 100, "absent": 4})},
			[]string{"big 50+ after 100 x1", "absent 0+ after 4"}, nil},
		{"the first seconds", 2 * time.Second, []read.Set{start(0, counts{"a": 100}), last(1, counts{"a": 6000})}, []string{"a 100 after 6000"}, nil},
		{"rare messages", 2 * time.Minute, []read.Set{start(0, counts{"early": 1}), last(1, counts{"early": 1, "not due": 2})},
			[]string{"early 1 after 1 x1", "not due 0 after 2"}, nil},
		{"both key forms", half, []read.Set{start(0, counts{"a": 1}), last(1, counts{"a": 4}), start(0, counts{"a": 2}), start(1, counts{"a": 2})},
			[]string{"a 3 after 6 x1"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			live, stale := Rank(c.sets, thisHour.Start().Add(c.elapsed))
			if diff := cmp.Diff([][]string{c.live, c.stale}, [][]string{describe(live), describe(stale)}); diff != "" {
				t.Errorf("live and stale (-want +got):\n%s", diff)
			}
		})
	}
}
