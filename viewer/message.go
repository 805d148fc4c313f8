package viewer

import (
	"cmp"
	"fmt"
	"html/template"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// A message is a row of the ranking.
type message struct {
	redislog.Message
	subject
	ID    string
	Stale bool // its count is not of this hour or the one before

	now            time.Time     // when it was read, by Redis's clock
	origins        int           // how many origins its service has
	closed, opened func() string // render its row
}

// A messageRow is a message as one page shows it.
type messageRow struct {
	*message
	Open bool
}

func newMessages(ranking redislog.Ranking) []*message {
	var messages []*message
	origins := show.CountOrigins(ranking.Messages)
	for i, c := range slices.Concat(ranking.Messages, ranking.Stale) {
		c.Minutes, c.Trend = show.Minutes(c), show.TrendOf(c)
		m := &message{Message: c, ID: idOf(c.Name, c.Severity, c.Text), Stale: i >= len(ranking.Messages), now: ranking.Now, origins: origins[c.Name]}
		if m.Stale {
			m.ID = idOf(m.ID, m.Hour.UTC().String())
		}
		m.subject = subject{m.Name, show.SeverityNamed(m.Severity), sync.OnceValue(m.searchable)}
		m.closed, m.opened = renderOnce("message", messageRow{m, false}), renderOnce("message", messageRow{m, true})
		messages = append(messages, m)
	}
	return messages
}

// searchable returns what a filter can find m by: its texts, and each cause with each of its origins.
func (m *message) searchable() []*show.Row {
	row := func(text string, attrs ...slog.Attr) *show.Row {
		return show.NewRow(redislog.Line{Message: text, Attrs: attrs})
	}
	rows := []*show.Row{row(m.Text)}
	for _, variant := range m.Folded {
		rows = append(rows, row(variant.Text))
	}
	for _, c := range m.Causes {
		attrs := []slog.Attr{slog.String("err", c.Text)}
		for _, o := range c.Origins {
			attrs = append(attrs, slog.String("origin", o.Name))
		}
		rows = append(rows, row(m.Text, attrs...))
	}
	return rows
}

// Alarming reports whether m is news: rising, or new to a service that was already logging.
func (m *message) Alarming() bool { return m.New || m.Trend == redislog.TrendRising }

// began returns when m came or began to rise, if that was in the last hour, and otherwise zero.
func (m *message) began() time.Time {
	switch {
	case m.Alarming():
		return cmp.Or(m.TrendSince, m.Hour)
	case m.now.Sub(m.FirstSeen) < time.Hour:
		return m.FirstSeen
	}
	return time.Time{}
}

// Change says how m has changed, or nothing if there is too little to judge.
func (m *message) Change() template.HTML {
	words := show.Trend(m.Message, m.now, func(t time.Time) string { return string(clock("minute", t)) })
	if m.HasRate && (m.Trend == redislog.TrendRising || m.Trend == redislog.TrendFalling) {
		words += fmt.Sprintf(" ×%.1f", m.Rate)
	}
	return template.HTML(words) // no logged text is in it
}

// MainCauses returns the n commonest, and those that sit on few origins.
func (m *message) MainCauses(n int) []show.Cause { return show.MainCauses(m.Message, m.origins, n) }

// Spark returns a small chart of m over its span, or nothing if that is unknown.
func (m *message) Spark() template.HTML {
	const perBar, fullHeight = 2, 18
	counts := m.Minutes
	if m.Hours != nil {
		counts = show.Hours(m.Message, days.start(0, m.now), m.now)
	}
	bars := show.Spark(counts, perBar, fullHeight)
	if len(bars) == 0 {
		return ""
	}
	svg := fmt.Appendf(nil, `<svg viewBox="-.5 -%d %d %[1]d" preserveAspectRatio="none"><path d="`, fullHeight, len(bars))
	for i, height := range bars {
		if height > 0 {
			svg = fmt.Appendf(svg, "M%d 0v-%d", i, height)
		}
	}
	return template.HTML(svg) + `"/></svg>`
}
