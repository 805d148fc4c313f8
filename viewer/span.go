package viewer

import "time"

// A span is the stretch of time that a page's chart and counts cover.
type span struct {
	Since   string // its value in a URL
	Title   string
	Counted string // what the counts are of
	Unit    string // what a column of the chart is

	step    time.Duration
	columns int // the last is the one under way
	tick    time.Duration
}

var (
	hour = &span{"", "60 min", "this hour", "minute", time.Minute, 60, 10 * time.Minute}
	days = &span{"48h", "48 hours", "in 48 hours", "hour", time.Hour, 49, 6 * time.Hour}
)

// column returns the index of the one that holds t, if the last holds now.
func (s *span) column(t, now time.Time) int {
	return s.columns - 1 - int(now.Truncate(s.step).Sub(t.Truncate(s.step))/s.step)
}

// start returns when a column begins, if the last holds now.
func (s *span) start(column int, now time.Time) time.Time {
	return now.Truncate(s.step).Add(time.Duration(column+1-s.columns) * s.step)
}

// Spans returns those that a page can show.
func (*page) Spans() []*span { return []*span{hour, days} }
