package main

// What --json prints. Scripts rely on these names, which docs/command.md lists.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"log/slog"
	"math"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// printEach prints a line of JSON for each item.
func printEach[T, J any](c *console, items []T, jsonOf func(T) J) error {
	e := newEncoder(show.JSONLines(c.out))
	for _, item := range items {
		if err := e.Encode(jsonOf(item)); err != nil {
			return err
		}
	}
	return nil
}

func newEncoder(w io.Writer) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

type lineJSON struct {
	Name     string    `json:"name"`
	Severity string    `json:"severity"`
	Time     time.Time `json:"time,omitzero"`
	Level    string    `json:"level"`
	Message  string    `json:"message"`
	Attrs    attrsJSON `json:"attrs"`
	Skipped  int64     `json:"skipped,omitzero"`
	Raw      string    `json:"raw"`
}

func jsonOfLine(l *redislog.Line) *lineJSON {
	if l == nil {
		return nil
	}
	at := l.Time
	if _, err := at.MarshalJSON(); err != nil {
		at = at.UTC() // Go parses zone offsets that it refuses to write
	}
	return &lineJSON{l.Name, l.Severity, at, l.Level.String(), l.Message, l.Attrs, l.Skipped, l.Raw}
}

// attrsJSON is an object that keeps its order.
type attrsJSON []slog.Attr

func (attrs attrsJSON) MarshalJSON() ([]byte, error) {
	b := bytes.NewBufferString("{")
	e := newEncoder(b)
	for i, a := range attrs {
		if i > 0 {
			b.WriteByte(',')
		}
		e.Encode(a.Key) // a string cannot fail
		b.WriteByte(':')
		if err := e.Encode(a.Value.Any()); err != nil {
			return nil, err
		}
	}
	return append(b.Bytes(), '}'), nil
}

type serviceJSON struct {
	Name        string           `json:"name"`
	LastSeen    time.Time        `json:"last_seen,omitzero"`
	Hour        time.Time        `json:"hour"`
	Counts      map[string]int64 `json:"counts"`
	LowerBounds []string         `json:"lower_bounds,omitempty"`
}

func jsonOfService(s redislog.Service) serviceJSON {
	j := serviceJSON{Name: s.Name, LastSeen: s.LastLogged.UTC(), Hour: s.Hour, Counts: make(map[string]int64)}
	for _, t := range s.Totals {
		if j.Counts[t.Severity] = t.Count; t.LowerBound {
			j.LowerBounds = append(j.LowerBounds, t.Severity)
		}
	}
	return j
}

type findingJSON struct {
	Status  redislog.Status `json:"status"`
	Check   string          `json:"check"`
	Subject string          `json:"subject"`
	Seen    string          `json:"seen"`
	Remedy  string          `json:"remedy,omitzero"`
}

type messageJSON struct {
	Name               string         `json:"name"`
	Severity           string         `json:"severity"`
	Message            string         `json:"message"`
	Pattern            string         `json:"pattern"`
	Hour               time.Time      `json:"hour"`
	Count              int64          `json:"count"`
	LowerBound         bool           `json:"lower_bound,omitzero"`
	Previous           *int64         `json:"previous,omitzero"`
	PreviousLowerBound bool           `json:"previous_lower_bound,omitzero"`
	New                bool           `json:"new"`
	Rate               *float64       `json:"rate,omitzero"`
	Trend              redislog.Trend `json:"trend,omitzero"`
	TrendSince         time.Time      `json:"trend_since,omitzero"`
	FirstSeen          time.Time      `json:"first_seen,omitzero"`
	LastSeen           time.Time      `json:"last_seen,omitzero"`
	Minutes            []int64        `json:"minutes,omitempty"`
	Hours              []hourJSON     `json:"hours,omitempty"`
	Causes             []causeJSON    `json:"causes,omitempty"`
	OtherCauses        int64          `json:"other_causes,omitzero"`
	UnknownCauses      int64          `json:"unknown_causes,omitzero"`
	Stale              *hourJSON      `json:"stale,omitzero"`
	Example            *lineJSON      `json:"example,omitzero"`
}

type hourJSON struct {
	Hour       time.Time `json:"hour,omitzero"`
	Count      int64     `json:"count"`
	LowerBound bool      `json:"lower_bound,omitzero"`
}

type causeJSON struct {
	Cause   string       `json:"cause"`
	Count   int64        `json:"count"`
	Origins []originJSON `json:"origins"`
	Example *lineJSON    `json:"example,omitzero"`
}

type originJSON struct {
	Origin string `json:"origin"`
	Count  int64  `json:"count"`
}

// jsonOfMessage keeps an old count out of "count", where a script would take it for a current one.
func jsonOfMessage(m redislog.Message, r redislog.Ranking) messageJSON {
	j := messageJSON{
		Name: m.Name, Severity: m.Severity, Message: m.Text, Pattern: m.Pattern, Hour: cmp.Or(r.Since, r.Hour),
		New: m.New, Trend: m.Trend, TrendSince: m.TrendSince, FirstSeen: m.FirstSeen, LastSeen: m.LastSeen,
		Minutes: m.Minutes, OtherCauses: m.OtherCauses, UnknownCauses: m.UnknownCauses, Example: jsonOfLine(m.Example),
	}
	if m.Hour.Equal(r.Hour) || !r.Since.IsZero() {
		j.Count, j.LowerBound = m.Count, m.LowerBound
	} else {
		j.Stale = &hourJSON{m.Hour, m.Count, m.LowerBound}
	}
	if m.HasPrevious {
		j.Previous, j.PreviousLowerBound = &m.Previous, m.PreviousLowerBound
	}
	if m.HasRate {
		j.Rate = new(math.Round(m.Rate*1000) / 1000)
	}
	for _, h := range m.Hours {
		j.Hours = append(j.Hours, hourJSON{Hour: h.Hour, Count: h.Count})
	}
	for _, c := range m.Causes {
		origins := make([]originJSON, len(c.Origins))
		for i, o := range c.Origins {
			origins[i] = originJSON{o.Name, o.Count}
		}
		j.Causes = append(j.Causes, causeJSON{c.Text, c.Count, origins, jsonOfLine(c.Example)})
	}
	return j
}
