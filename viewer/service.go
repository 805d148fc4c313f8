package viewer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// maxAge is how long a service that looks unchanged goes unread. Its trends move
// with the clock, and a late record changes nothing in its summary.
const maxAge = 15 * time.Second

// limitFor returns how many lines, and how many messages, to ask for at a time
// from each of n services. It shrinks in a large fleet to bound memory.
func limitFor(n int) int { return min(max(60_000/max(n, 1), maxLines), 1000) }

// A service is a name's summary, with its lines and counts as of its last read.
type service struct {
	redislog.Service
	changed bool // the summary is not what it was at the last read
	behind  bool // it has changed and was due to be read, but there was no time

	readAt   time.Time // zero if never read
	now      time.Time // readAt, by Redis's clock
	lines    []*line   // the newest first; none for the span of days
	oldest   []*line   // the oldest line of each severity that has any
	messages []*message
	cut      bool                      // Redis holds more messages
	activity map[show.Severity][]int64 // by column of the chart

	row  serviceRow
	html func() string // renders row; nil if row is out of date
}

// newService keeps the lines and counts of last, which is nil for a new name.
func newService(summary redislog.Service, last *service) *service {
	s := *cmp.Or(last, new(service))
	if !s.LastLogged.Equal(summary.LastLogged) || !s.Hour.Equal(summary.Hour) || !slices.Equal(s.Totals, summary.Totals) {
		s.Service, s.changed, s.html = summary, true, nil
	}
	return &s
}

// A serviceRow is a service as one page shows it.
type serviceRow struct {
	redislog.Service // with the totals of the span
	Selected         bool
}

func (s *service) setRow(span *span) {
	s.row.Service = s.Service
	if span == days {
		s.row.Totals = slices.Clone(s.Totals)
		for sev, hours := range s.activity {
			s.row.Totals[sev].Count = 0
			for _, n := range hours {
				s.row.Totals[sev].Count += n
			}
		}
	}
	s.html = renderOnce("service", s.row)
}

// Quiet reports whether the service has logged nothing in the span.
func (r serviceRow) Quiet() bool {
	worst, _ := trouble(r.Totals)
	return worst < 0 && r.LastLogged.Before(r.Hour)
}

var warning = show.SeverityOf(slog.LevelWarn)

// trouble returns the highest severity that has records, or a negative one, and
// how many it has. Below warning all rank the same: they are no sign of trouble.
func trouble(totals []redislog.Total) (worst show.Severity, count int64) {
	for i, total := range slices.Backward(totals) {
		if total.Count > 0 && show.Severity(i) < warning {
			return 0, 0
		} else if total.Count > 0 {
			return show.Severity(i), total.Count
		}
	}
	return -1, 0
}

func worstFirst(a, b []redislog.Total) int {
	worstA, countA := trouble(a)
	worstB, countB := trouble(b)
	return cmp.Or(cmp.Compare(worstB, worstA), cmp.Compare(countB, countA))
}

// read replaces the lines and counts. If it fails, s must be thrown away.
func (s *service) read(ctx context.Context, reader *redislog.Reader, span *span, limit int) (err error) {
	s.readAt, s.changed, s.behind, s.activity, s.html = time.Now(), false, false, nil, nil
	q := redislog.Query{Names: []string{s.Name}, Limit: limit, Examples: true, Fold: true}
	if span == days {
		q.Since = days.start(0, s.readAt)
	} else {
		stored, err := atEveryLevel(ctx, q, reader.Recent, func(l redislog.Line) (string, string) { return l.Name, l.Severity })
		if err != nil {
			return err
		}
		s.lines = newLines(stored, s.lines, time.Now())
		s.oldest = oldestOf(s.lines)
		slices.SortFunc(s.lines, newestFirst)
	}
	common := func(ctx context.Context, q redislog.Query) ([]*message, error) {
		ranking, err := reader.Common(ctx, q)
		if s.activity == nil { // the first answer has every severity
			s.now, s.cut, s.activity = ranking.Now, ranking.More+ranking.MoreStale > 0, span.activityOf(s.Name, ranking)
		}
		return newMessages(ranking), err
	}
	s.messages, err = atEveryLevel(ctx, q, common, func(m *message) (string, string) { return m.Name, m.Severity })
	return err
}

// atEveryLevel returns what ask finds for q's one name. While the answer is full it
// asks again above the mildest severity in it, so that a flood of one severity
// cannot hide a worse one.
func atEveryLevel[T any](ctx context.Context, q redislog.Query,
	ask func(context.Context, redislog.Query) ([]T, error), keyOf func(T) (name, severity string),
) (all []T, err error) {
	for next := 0; next < len(show.Severities); {
		q.Level = show.Severities[next].Level
		call, cancel := context.WithTimeout(ctx, callTimeout)
		answer, err := ask(call, q)
		cancel()
		// A name's keys can expire between two calls.
		if err != nil && !errors.Is(err, redislog.ErrUnknownName) {
			return nil, err
		}
		next = len(show.Severities)
		if len(answer) >= q.Limit {
			for _, item := range answer {
				_, severity := keyOf(item)
				next = min(next, int(show.SeverityNamed(severity))+1)
			}
		}
		for _, item := range answer {
			// The Reader takes a name to mean its cleaned form too, which is another service.
			if name, severity := keyOf(item); name == q.Names[0] && int(show.SeverityNamed(severity)) < next {
				all = append(all, item)
			}
		}
	}
	return all, nil
}
