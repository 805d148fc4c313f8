package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

const (
	barColumns = 8
	// notable is the factor by which a pace must change to be called a trend.
	notable = 1.5
)

var topCommand = command{
	name:    "top",
	summary: "this hour's most common messages, and which are new or rising",
	details: `Ranks this hour's messages. PREV is the count in the hour before. TREND compares
the pace of the two hours, and is NEW for a message that the hour before did not have.
A count that ends in + is a lower bound.`,
	examples: []string{
		"redislog top",
		"redislog top --level error --examples",
		"redislog top --name api -n 100 --json | jq 'select(.new)'",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		r := reading{query: redislog.Query{Limit: defaultRows}}
		r.define(flags, levelUsage)
		countFlag(flags, &r.query.Limit, 1, "show `N` messages")
		flags.BoolVar(&r.query.Examples, "examples", false, "show a full line of each message")
		return func(ctx context.Context) error {
			return c.use(ctx, r.server, func(s source) error { return c.top(ctx, s, r) })
		}
	},
}

func (c *console) top(ctx context.Context, s source, r reading) error {
	var ranking redislog.Ranking
	if err := s.read(ctx, shortJob, func(ctx context.Context) (err error) {
		ranking, err = s.reader.Common(ctx, r.query)
		return err
	}); err != nil {
		return err
	}
	// Old counts get the rows that current ones leave.
	stale := min(len(ranking.Stale), r.query.Limit-len(ranking.Messages))
	ranking.Stale, ranking.MoreStale = ranking.Stale[:stale], ranking.MoreStale+len(ranking.Stale)-stale
	all := slices.Concat(ranking.Messages, ranking.Stale)
	defer c.noteScope(s, r.query, len(all))

	if r.json {
		return printEach(c, all, func(m redislog.Message) messageJSON { return jsonOfMessage(m, ranking.Hour) })
	}
	if len(all) > 0 {
		c.printCurrent(ranking)
		c.printStale(ranking)
	}
	return nil
}

func (c *console) printCurrent(r redislog.Ranking) {
	span := r.Hour.Local().Format("15:04") + " to " + r.Now.Local().Format("15:04 MST")
	if len(r.Messages) == 0 {
		fmt.Fprintln(c.out, c.screen.Paint(term.Bold, "Nothing logged from "+span+", or in the hour before"))
		return
	}
	table := term.Table{header(">COUNT", "", ">PREV", "TREND", "LEVEL", "NAME", "MESSAGE")}
	for _, m := range r.Messages {
		previous := "-"
		if m.HasPrevious {
			previous = count(m.Previous, m.PreviousLowerBound)
		}
		table = appendMessage(table, m,
			term.Cell{Text: bar(m.Count, r.Messages[0].Count), Style: severityStyles[m.Severity]},
			term.Cell{Text: previous, Style: term.Dim, Right: true},
			trend(m))
	}
	c.printRanked("From "+span+", against the hour before", table, r.More)
}

func (c *console) printStale(r redislog.Ranking) {
	if len(r.Stale) == 0 {
		return
	}
	table := term.Table{header(">COUNT", "HOUR", "LEVEL", "NAME", "MESSAGE")}
	for _, m := range r.Stale {
		hour := "unknown"
		if !m.Hour.IsZero() {
			hour = m.Hour.Local().Format("2006-01-02 15:04") + " (" + show.Age(m.Hour, r.Now) + ")"
		}
		table = appendMessage(table, m, term.Cell{Text: hour})
	}
	fmt.Fprintln(c.out)
	c.printRanked("Not current: the last counts of what has gone quiet", table, r.MoreStale)
}

func (c *console) printRanked(title string, table term.Table, more int) {
	fmt.Fprintln(c.out, c.screen.Paint(term.Bold, title))
	c.screen.Print(c.out, table)
	if more > 0 {
		fmt.Fprintln(c.out, c.screen.Paint(term.Dim, fmt.Sprintf("and %d more (see -n, --level and --name)", more)))
	}
}

// appendMessage adds m's row, with the given cells after its count, and one for its example.
func appendMessage(table term.Table, m redislog.Message, cells ...term.Cell) term.Table {
	row := slices.Concat([]term.Cell{{Text: count(m.Count, m.LowerBound), Right: true}}, cells, []term.Cell{
		{Text: m.Severity, Style: severityStyles[m.Severity]},
		{Text: m.Name},
		{Text: show.Message(m.Text)},
	})
	if table = append(table, row); m.Example == nil {
		return table
	}
	example := "└ " + clock(m.Example.Time, false) + " " + m.Example.Message
	return append(table, []term.Cell{{}, {Text: example + pairs(term.Screen{}, m.Example.Attrs), Style: term.Dim, Whole: true}})
}

// bar draws n against most, in eighths of a column. Anything above zero shows.
func bar(n, most int64) string {
	if n <= 0 {
		return ""
	}
	eighths := int(math.Ceil(float64(n) / float64(most) * barColumns * 8))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func trend(m redislog.Message) term.Cell {
	switch {
	case m.New:
		return term.Cell{Text: "NEW", Style: term.Novelty}
	case !m.HasRate:
		return term.Cell{Text: "-", Style: term.Dim}
	case m.Count == 0:
		return term.Cell{Text: "gone", Style: term.Dim}
	case m.Rate >= 10:
		return term.Cell{Text: fmt.Sprintf("↑ %.0fx", m.Rate), Style: term.Alarm}
	case m.Rate >= notable:
		return term.Cell{Text: fmt.Sprintf("↑ %.1fx", m.Rate), Style: term.Red}
	case m.Rate < 0.1:
		return term.Cell{Text: "↓ <0.1x", Style: term.Green}
	case m.Rate <= 1/notable:
		return term.Cell{Text: fmt.Sprintf("↓ %.1fx", m.Rate), Style: term.Green}
	}
	return term.Cell{Text: "steady", Style: term.Dim}
}

type messageJSON struct {
	Name               string     `json:"name"`
	Severity           string     `json:"severity"`
	Message            string     `json:"message"`
	Hour               time.Time  `json:"hour"`
	Count              int64      `json:"count"`
	LowerBound         bool       `json:"lower_bound,omitzero"`
	Previous           *int64     `json:"previous,omitzero"`
	PreviousLowerBound bool       `json:"previous_lower_bound,omitzero"`
	New                bool       `json:"new"`
	Rate               *float64   `json:"rate,omitzero"`
	Stale              *staleJSON `json:"stale,omitzero"`
	Example            *lineJSON  `json:"example,omitzero"`
}

type staleJSON struct {
	Hour       time.Time `json:"hour,omitzero"`
	Count      int64     `json:"count"`
	LowerBound bool      `json:"lower_bound,omitzero"`
}

// jsonOfMessage keeps an old count out of "count", where a script would take it for this hour's.
func jsonOfMessage(m redislog.Message, thisHour time.Time) messageJSON {
	j := messageJSON{Name: m.Name, Severity: m.Severity, Message: m.Text, Hour: thisHour, New: m.New}
	if m.Hour.Equal(thisHour) {
		j.Count, j.LowerBound = m.Count, m.LowerBound
	} else {
		j.Stale = &staleJSON{m.Hour, m.Count, m.LowerBound}
	}
	if m.HasPrevious {
		j.Previous, j.PreviousLowerBound = &m.Previous, m.PreviousLowerBound
	}
	if m.HasRate {
		j.Rate = new(math.Round(m.Rate*1000) / 1000)
	}
	if m.Example != nil {
		j.Example = jsonOfLine(*m.Example)
	}
	return j
}
