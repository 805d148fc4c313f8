package viewer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redislog/redislog"
)

// maxAge is how long a service that looks unchanged goes unread. Its rates move
// with the clock, and a late record changes nothing in its summary.
const maxAge = 15 * time.Second

// shareOf returns how many lines, and how many messages, to ask for at a time
// from each of n services. It shrinks in a large fleet to bound memory.
func shareOf(n int) int { return min(max(60_000/max(n, 1), maxLines), 1000) }

type service struct {
	redislog.Service
	contents
}

// contents are a service's lines and messages, as of some read.
type contents struct {
	readAt          time.Time        // zero if never read
	summary         redislog.Service // as it was just before
	lines           []*line
	messages, stale []*message
	cut             bool // Redis holds more messages
}

// Quiet reports whether s has logged nothing this hour.
func (s *service) Quiet() bool { return s.worst() < debug && s.LastLogged.Before(s.Hour) }

// worst returns the highest severity of this hour, or a negative one. Debug ranks
// with info, because neither is a sign of trouble.
func (s *service) worst() severity {
	for i, total := range slices.Backward(s.Totals) {
		if total.Count > 0 {
			return max(severity(i), info)
		}
	}
	return -1
}

func (s *service) changed() bool {
	return !s.LastLogged.Equal(s.summary.LastLogged) || !s.Hour.Equal(s.summary.Hour) || !slices.Equal(s.Totals, s.summary.Totals)
}

func (s *service) due(now time.Time) bool { return s.changed() || now.Sub(s.readAt) > maxAge }

func (s *service) read(ctx context.Context, reader *redislog.Reader, limit int) error {
	c := contents{readAt: time.Now(), summary: s.Service}
	q := redislog.Query{Names: []string{s.Name}, Limit: limit, Examples: true}
	lines, err := climb(ctx, q, func(l redislog.Line) string { return l.Severity },
		func(ctx context.Context, q redislog.Query) ([]redislog.Line, bool, error) {
			lines, err := reader.Recent(ctx, q)
			return lines, len(lines) == limit, err
		})
	if err != nil {
		return err
	}
	messages, err := climb(ctx, q, func(m *message) string { return m.Severity },
		func(ctx context.Context, q redislog.Query) ([]*message, bool, error) {
			ranking, err := reader.Common(ctx, q)
			cut := ranking.More+ranking.MoreStale > 0
			c.cut = c.cut || cut
			return newMessages(ranking), cut, err
		})
	if err != nil {
		return err
	}
	// The Reader takes a name to mean its cleaned form too, which is another service.
	c.lines = newLines(slices.DeleteFunc(lines, func(l redislog.Line) bool { return l.Name != s.Name }))
	for _, m := range messages {
		switch {
		case m.Name != s.Name:
		case m.Stale:
			c.stale = append(c.stale, m)
		default:
			c.messages = append(c.messages, m)
		}
	}
	s.contents = c
	return nil
}

// climb returns what ask finds for q at every level. While the answer is full it
// asks again above the mildest severity in it, so that a flood of one severity
// cannot hide a worse one.
func climb[T any](ctx context.Context, q redislog.Query, severityOf func(T) string,
	ask func(context.Context, redislog.Query) (answer []T, full bool, err error),
) ([]T, error) {
	var all []T
	for from := debug; ; {
		q.Level = levels[from]
		var full bool
		answer, err := within(ctx, func(ctx context.Context) (answer []T, err error) {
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
