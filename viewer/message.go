package viewer

import (
	"cmp"
	"fmt"
	"html/template"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

const (
	closedCauses = 1 // main causes under a closed message; one on few origins may follow
	openedCauses = 10
	sparkHeight  = 18
)

// A message is a row of the ranking.
type message struct {
	redislog.Message
	subject
	ID    string
	Stale bool // its count is not of this hour or the one before

	now            time.Time     // when it was read, by Redis's clock
	fleet          int           // how many origins its service has
	closed, opened func() string // its row
}

// A messageRow is a message as one page shows it.
type messageRow struct {
	*message
	Open bool
}

func newMessages(ranking redislog.Ranking) []*message {
	var messages []*message
	fleets := show.Fleets(ranking.Messages)
	add := func(counted []redislog.Message, stale bool) {
		for _, c := range counted {
			c.Minutes, c.Trend = show.Minutes(c), show.TrendOf(c)
			m := &message{Message: c, ID: idOf(c.Name, c.Severity, c.Text), Stale: stale, now: ranking.Now, fleet: fleets[c.Name]}
			if stale {
				m.ID = idOf(m.ID, m.Hour.UTC().String())
			}
			m.subject = subject{m.Name, severityNamed(m.Severity), sync.OnceValue(m.searchable)}
			m.closed = sync.OnceValue(func() string { return render("message", messageRow{m, false}) })
			m.opened = sync.OnceValue(func() string { return render("message", messageRow{m, true}) })
			messages = append(messages, m)
		}
	}
	add(ranking.Messages, false)
	add(ranking.Stale, true)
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

// MainCauses returns those that the row shows.
func (r messageRow) MainCauses(opened bool) []show.Cause {
	if opened {
		return show.MainCauses(r.Message, r.fleet, openedCauses)
	}
	var named []show.Cause
	for _, c := range show.MainCauses(r.Message, r.fleet, closedCauses) {
		if c.Text != "" || c.Local {
			named = append(named, c)
		}
	}
	return named
}

// A spark is a small chart of one message.
type spark struct {
	Bars, Height int
	Path         string
}

// Spark returns m over its span, with no bars if that is unknown.
func (m *message) Spark() spark {
	counts, perBar := m.Minutes, 2
	if m.Hours != nil {
		counts = show.Hours(m.Message, days.start(0, m.now), m.now)
	}
	bars := show.Spark(counts, perBar, sparkHeight)
	var path strings.Builder
	for i, height := range bars {
		if height > 0 {
			fmt.Fprintf(&path, "M%d 0v-%d", i, height)
		}
	}
	return spark{len(bars), sparkHeight, path.String()}
}
