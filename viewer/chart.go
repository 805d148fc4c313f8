package viewer

import (
	"slices"
	"time"
)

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
	Severity  severity
	Count     int64
	Y, Height int64
}

// A scale is what a column of full height stands for. It is zero if there are no records.
type scale struct {
	Top  int64
	Span *span
}

// chart returns the rows of the chart of some services, from a severity up.
func chart(s *span, services []*service, lowest severity) []string {
	var now time.Time
	for _, svc := range services {
		if svc.now.After(now) {
			now = svc.now
		}
	}
	counts, totals := make([][]int64, len(severities)), make([]int64, s.columns)
	for i := range counts {
		counts[i] = make([]int64, s.columns)
	}
	for _, svc := range services {
		// A quiet service was read a while ago, perhaps in an earlier minute.
		past := s.columns - 1 - s.column(svc.now, now)
		for sev, series := range svc.activity {
			for i := past; severity(sev) >= lowest && i < len(series); i++ {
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
		for sev := critical; sev >= lowest; sev-- {
			if n := counts[sev][i]; n > 0 {
				height := max(n*chartHeight/top, leastHeight)
				y -= height
				c.Blocks = append(c.Blocks, block{sev, n, y, height})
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
