package viewer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redislog/redislog"
)

// maxAge is how long a service that looks unchanged goes unread. Its trends move
// with the clock, and a late record changes nothing in its summary.
const maxAge = 15 * time.Second

// shareOf returns how many lines, and how many messages, to ask for at a time
// from each of n services. It shrinks in a large fleet to bound memory.
func shareOf(n int) int { return min(max(60_000/max(n, 1), maxLines), 1000) }

type service struct {
	redislog.Service
	contents

	row    serviceRow
	html   func() string // of row
	behind bool          // it was due to be read, but there was no time
}

// contents are a service's lines and counts, as of some read.
type contents struct {
	readAt  time.Time        // zero if never read
	now     time.Time        // the same by Redis's clock
	summary redislog.Service // as it was just before
	rows
	oldest   []*line   // of each severity that has any
	cut      bool      // Redis holds more messages
	activity [][]int64 // by severity and column of the chart
}

type rows struct {
	lines    []*line    // the newest first
	messages []*message // in order of rank
}

// A serviceRow is a service as one page shows it.
type serviceRow struct {
	redislog.Service // with the totals of the span
	Selected         bool
}

// setRow takes over the row of last, which may be nil, unless it has changed.
func (s *service) setRow(span *span, last *service) {
	row := serviceRow{Service: s.Service}
	if span == days {
		row.Totals = slices.Clone(row.Totals)
		for sev, hours := range s.activity {
			row.Totals[sev].Count = 0
			for _, n := range hours {
				row.Totals[sev].Count += n
			}
		}
	}
	s.row, s.html = row, sync.OnceValue(func() string { return render("service", row) })
	if last != nil && sameSummary(row.Service, last.row.Service) {
		s.html = last.html
	}
}

// Quiet reports whether the service has logged nothing in the span.
func (r serviceRow) Quiet() bool {
	worst, _ := trouble(r.Totals)
	return worst < debug && r.LastLogged.Before(r.Hour)
}

// trouble returns the highest severity that has records, or a negative one, and
// how many it has. Below warning all rank the same: they are no sign of trouble.
func trouble(totals []redislog.Total) (worst severity, count int64) {
	for i, total := range slices.Backward(totals) {
		if total.Count > 0 && severity(i) <= info {
			return info, 0
		} else if total.Count > 0 {
			return severity(i), total.Count
		}
	}
	return -1, 0
}

func worstFirst(a, b []redislog.Total) int {
	worstA, countA := trouble(a)
	worstB, countB := trouble(b)
	return cmp.Or(cmp.Compare(worstB, worstA), cmp.Compare(countB, countA))
}

func sameSummary(a, b redislog.Service) bool {
	return a.LastLogged.Equal(b.LastLogged) && a.Hour.Equal(b.Hour) && slices.Equal(a.Totals, b.Totals)
}

// due reports whether s is to be read again. The counts of days can wait.
func (s *service) due(span *span, now time.Time) bool {
	return now.Sub(s.readAt) > maxAge || span == hour && !sameSummary(s.Service, s.summary)
}

func (s *service) read(ctx context.Context, src *source, limit int) error {
	c := contents{readAt: time.Now(), summary: s.Service}
	q := redislog.Query{Names: []string{s.Name}, Limit: limit, Examples: true, Fold: true}
	if src.span == days {
		q.Since = days.start(0, c.readAt)
	} else if err := c.readLines(ctx, src, q, s.lines); err != nil {
		return err
	}
	if err := c.readCounts(ctx, src, q); err != nil {
		return err
	}
	s.contents = c
	return nil
}

func (c *contents) readLines(ctx context.Context, src *source, q redislog.Query, last []*line) error {
	lines, err := atEveryLevel(ctx, q, func(l redislog.Line) string { return l.Severity },
		func(ctx context.Context, q redislog.Query) ([]redislog.Line, bool, error) {
			lines, err := src.reader.Recent(ctx, q)
			return lines, len(lines) == q.Limit, err
		})
	// The Reader takes a name to mean its cleaned form too, which is another service.
	lines = slices.DeleteFunc(lines, func(l redislog.Line) bool { return l.Name != c.summary.Name })
	c.lines = newLines(lines, last, time.Now(), func() int64 { return src.serial.Add(1) })
	c.oldest = oldestOf(c.lines)
	slices.SortFunc(c.lines, newestFirst)
	return err
}

func (c *contents) readCounts(ctx context.Context, src *source, q redislog.Query) error {
	messages, err := atEveryLevel(ctx, q, func(m *message) string { return m.Severity },
		func(ctx context.Context, q redislog.Query) ([]*message, bool, error) {
			ranking, err := src.reader.Common(ctx, q)
			cut := ranking.More+ranking.MoreStale > 0
			if c.activity == nil { // the first answer has every severity
				c.now, c.cut, c.activity = ranking.Now, cut, c.activityIn(ranking, src.span)
			}
			return newMessages(ranking), cut, err
		})
	c.messages = slices.DeleteFunc(messages, func(m *message) bool { return m.Name != c.summary.Name })
	return err
}

func (c *contents) activityIn(ranking redislog.Ranking, span *span) [][]int64 {
	activity := make([][]int64, len(severities))
	for _, a := range ranking.Activity {
		if a.Name == c.summary.Name && span == days {
			activity[severityNamed(a.Severity)] = a.Hours
		} else if a.Name == c.summary.Name {
			activity[severityNamed(a.Severity)] = a.Minutes
		}
	}
	return activity
}

// atEveryLevel returns what ask finds for q at every level. While the answer is full it
// asks again above the mildest severity in it, so that a flood of one severity
// cannot hide a worse one.
func atEveryLevel[T any](ctx context.Context, q redislog.Query, severityOf func(T) string,
	ask func(context.Context, redislog.Query) (answer []T, full bool, err error),
) ([]T, error) {
	var all []T
	for from := debug; ; {
		q.Level = severities[from].Level
		var full bool
		answer, err := withTimeout(ctx, func(ctx context.Context) (answer []T, err error) {
			answer, full, err = ask(ctx, q)
			return answer, err
		})
		// A name's keys can expire between two calls.
		if err != nil && !errors.Is(err, redislog.ErrUnknownName) {
			return nil, err
		}
		mildest := critical
		for _, item := range answer {
			mildest = min(mildest, severityNamed(severityOf(item)))
		}
		if !full || mildest == critical {
			return append(all, answer...), nil
		}
		all = append(all, slices.DeleteFunc(answer, func(item T) bool { return severityOf(item) != mildest.String() })...)
		from = mildest + 1
	}
}
