package viewer

import (
	"slices"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// A span is the stretch of time that a page's chart and counts cover.
type span struct {
	Since   string // its value in a URL
	Title   string
	Counted string // what the counts are of
	Unit    string // what a column of the chart is

	step    time.Duration // of a column
	columns int           // the last is the one under way
	tick    time.Duration // between two labels
	refresh time.Duration // between the starts of two reads of Redis
}

var (
	hour = &span{"", "60 min", "this hour", "minute", time.Minute, 60, 10 * time.Minute, time.Second}
	days = &span{"48h", "48 hours", "in 48 hours", "hour", time.Hour, 49, 6 * time.Hour, 5 * time.Second}
)

// start returns when a column begins, if the last holds now.
func (s *span) start(column int, now time.Time) time.Time {
	return now.Truncate(s.step).Add(time.Duration(column+1-s.columns) * s.step)
}

// activityOf returns a name's records in each column.
func (s *span) activityOf(name string, ranking redislog.Ranking) map[show.Severity][]int64 {
	activity := make(map[show.Severity][]int64)
	for _, a := range ranking.Activity {
		if a.Name == name && s == days {
			activity[show.SeverityNamed(a.Severity)] = a.Hours
		} else if a.Name == name {
			activity[show.SeverityNamed(a.Severity)] = a.Minutes
		}
	}
	return activity
}

const (
	chartHeight = 100
	leastHeight = 3 // so that one error shows among thousands of records
)

// A column is the records of one minute or hour.
type column struct {
	Start  time.Time
	Tick   bool    // it has a label
	Blocks []block // the worst severity first, which is at the bottom
}

type block struct {
	Severity  string
	Count     int64
	Y, Height int64
}

// A scale is what a column of full height stands for. It is zero if there are no records.
type scale struct {
	Top  int64
	Span *span
}

// chart returns the rows of the chart of some services, from a severity up.
func chart(s *span, services []*service, lowest show.Severity) []string {
	var now time.Time
	for _, svc := range services {
		if svc.now.After(now) {
			now = svc.now
		}
	}
	counts, totals := make([][]int64, len(show.Severities)), make([]int64, s.columns)
	for i := range counts {
		counts[i] = make([]int64, s.columns)
	}
	for _, svc := range services {
		// A quiet service was read a while ago, perhaps some columns back.
		past := int(now.Truncate(s.step).Sub(svc.now.Truncate(s.step)) / s.step)
		for sev, series := range svc.activity {
			for i := past; sev >= lowest && i < len(series); i++ {
				counts[sev][i-past] += series[i]
				totals[i-past] += series[i]
			}
		}
	}
	top := roundUp(slices.Max(totals))
	rows := []string{render("scale", scale{top, s})}
	for i := 0; top > 0 && i < s.columns; i++ {
		c := column{Start: s.start(i, now)}
		c.Tick = c.Start.Equal(c.Start.Truncate(s.tick))
		y := int64(chartHeight)
		for sev, severity := range slices.Backward(show.Severities) {
			if n := counts[sev][i]; n > 0 {
				height := max(n*chartHeight/top, leastHeight)
				y -= height
				c.Blocks = append(c.Blocks, block{severity.Name, n, y, height})
			}
		}
		rows = append(rows, render("column", c))
	}
	return rows
}

// roundUp returns a round number that is at least n. A scale that seldom changes
// leaves the earlier columns as they are.
func roundUp(n int64) int64 {
	for power := int64(1); n > 0; power *= 10 {
		for _, round := range []int64{2, 3, 4, 6, 8, 10, 15} {
			if round*power >= n {
				return round * power
			}
		}
	}
	return 0
}
