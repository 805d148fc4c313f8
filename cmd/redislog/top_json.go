package main

import (
	"cmp"
	"math"
	"time"

	"github.com/redislog/redislog"
)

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
		Minutes: m.Minutes, OtherCauses: m.OtherCauses, UnknownCauses: m.UnknownCauses, Example: jsonOfExample(m.Example),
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
		j.Causes = append(j.Causes, causeJSON{c.Text, c.Count, origins, jsonOfExample(c.Example)})
	}
	return j
}

func jsonOfExample(l *redislog.Line) *lineJSON {
	if l == nil {
		return nil
	}
	return jsonOfLine(*l)
}
