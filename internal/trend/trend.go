// Package trend compares this hour's counts with those of the hour before. It does no I/O.
package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/schema"
)

const (
	// settleTime is how much of an hour must pass before its pace means anything.
	settleTime = time.Minute
	// slackFactor is how many times its possible error a count must be to give a rate.
	slackFactor = 10
)

// A Row is one message of one name and severity.
type Row struct {
	read.Member // in the newest set that has it
	Hour        schema.Hour

	Count, Previous                int64
	LowerBound, PreviousLowerBound bool
	HasPrevious, New, HasRate      bool
	Rate                           float64
}

// A period is the sets of a name and severity that are counted together: there
// is more than one when both key forms are in use, or a writer's clock is fast.
type period []*read.Set

func (p period) bounds() (lowerBound bool, slack int64) {
	for _, s := range p {
		lowerBound, slack = lowerBound || s.LowerBound, slack+s.Slack
	}
	return lowerBound, slack
}

// A history is the sets of one name and severity, by age.
type history struct{ current, previous, other period }

// Rank returns the messages of this hour and the hour before, most common first,
// and apart from them those of streams that have not rotated since, latest first.
func Rank(sets []read.Set, now time.Time) (live, stale []*Row) {
	type stream struct {
		name     string
		severity int
	}
	histories := make(map[stream]history)
	established := make(map[string]bool) // names that logged before this hour
	for i := range sets {
		s := &sets[i]
		if s.Hour != schema.NoHour && s.Hour < schema.HourOf(now) {
			established[s.Name] = true
		}
		key := stream{s.Name, s.Severity}
		h := histories[key]
		switch {
		case s.IsCurrent(now):
			h.current = append(h.current, s)
		case s.Hour == schema.HourOf(now)-1:
			h.previous = append(h.previous, s)
		default:
			h.other = append(h.other, s)
			if !s.Last {
				for _, c := range s.Counts {
					stale = append(stale, &Row{Member: read.Member{Set: s, Message: c.Message}, Hour: s.Hour, Count: c.N, LowerBound: s.LowerBound})
				}
			}
		}
		histories[key] = h
	}
	for key, h := range histories {
		live = h.appendRows(live, now, established[key.name])
	}
	slices.SortFunc(live, byRank)
	slices.SortFunc(stale, byRank)
	return live, stale
}

func (h history) appendRows(all []*Row, now time.Time, established bool) []*Row {
	first := len(all)
	rows := make(map[string]*Row)
	rowOf := func(s *read.Set, message string) *Row {
		row := rows[message]
		if row == nil {
			row = &Row{Member: read.Member{Set: s, Message: message}, Hour: schema.HourOf(now), HasPrevious: established}
			rows[message], all = row, append(all, row)
		}
		return row
	}
	lowerBound, slack := h.current.bounds()
	previousLowerBound, previousSlack := h.previous.bounds()
	for _, s := range h.current {
		for _, c := range s.Counts {
			row := rowOf(s, c.Message)
			row.Count += c.N
			row.New = established && !previousLowerBound
		}
	}
	for _, s := range h.previous {
		for _, c := range s.Counts {
			row := rowOf(s, c.Message)
			row.Previous += c.N
			row.New = false
		}
	}
	// A message that comes every few hours is not new each time.
	for _, s := range h.other {
		for _, c := range s.Counts {
			if row := rows[c.Message]; row != nil {
				row.New = false
			}
		}
	}
	elapsed := now.Sub(schema.HourOf(now).Start())
	for _, row := range all[first:] {
		row.LowerBound, row.PreviousLowerBound = lowerBound, previousLowerBound
		precise := row.Count >= slackFactor*slack && row.Previous >= slackFactor*previousSlack && (row.Count > 0 || !lowerBound)
		if precise {
			row.Rate, row.HasRate = rate(row.Count, row.Previous, elapsed)
		}
	}
	return all
}

// rate divides count by what the pace of the hour before would have given in elapsed.
func rate(count, previous int64, elapsed time.Duration) (float64, bool) {
	expected := float64(previous) * elapsed.Hours()
	if previous == 0 || elapsed < settleTime || count == 0 && expected < 1 {
		return 0, false
	}
	// Records are whole: a rare message that happens to come early is no spike.
	return float64(count) / max(expected, 1), true
}

func byRank(a, b *Row) int {
	if c := cmp.Or(cmp.Compare(b.Hour, a.Hour), cmp.Compare(b.Count, a.Count), cmp.Compare(b.Previous, a.Previous), b.Set.Severity-a.Set.Severity); c != 0 {
		return c
	}
	if c := cmp.Compare(a.Set.Name, b.Set.Name); c != 0 {
		return c
	}
	return cmp.Compare(a.Message, b.Message)
}
