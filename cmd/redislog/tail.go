package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/search"
	"github.com/redislog/redislog/internal/term"
)

var tailCommand = command{
	name:    "tail",
	summary: "the newest lines, filtered or live",
	details: `Prints the newest lines of all severities in time order, in local time. With --grep or
--where they are the newest that match, of all that are stored.`,
	examples: []string{
		"redislog tail -f --level warning",
		"redislog tail --name api -n 50 --grep timeout",
		"redislog tail --where req.id=8f3a --json | jq .attrs",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		r := reading{query: redislog.Query{Limit: defaultRows}}
		r.define(flags, levelUsage)
		countFlag(flags, &r.query.Limit, 0, "show the last `N` lines")
		follow := flags.Bool("f", false, "go on printing lines as they come")
		var filter search.Filter
		textFlag(flags, "grep", "only lines with this `TEXT`, in any case unless it has a capital; may be repeated", func(text string) {
			filter.Texts = append(filter.Texts, text)
		})
		flags.Func("where", "only lines with the attribute `KEY=VALUE`; may be repeated", func(pair string) error {
			key, value, ok := strings.Cut(pair, "=")
			if !ok || key == "" {
				return errors.New("want key=value")
			}
			filter.Pairs = append(filter.Pairs, search.Pair{Key: key, Value: value})
			return nil
		})
		return func(ctx context.Context) error {
			return c.use(ctx, r.server, func(s source) error {
				t := &tail{console: c, source: s, reading: r, filter: filter}
				if *follow {
					return t.follow(ctx)
				}
				return t.once(ctx)
			})
		}
	},
}

// A tail prints lines.
type tail struct {
	*console
	reading
	source source
	filter search.Filter

	nameColumns int  // the widest so far
	dated       bool // some line so far was not of today
}

func (t *tail) once(ctx context.Context) error {
	lines, err := t.backlog(ctx, t.query.Limit)
	if err != nil || t.query.Limit == 0 {
		return err
	}
	if len(lines) == 0 && !t.filter.Empty() {
		t.note("no stored line matches")
	} else {
		t.noteScope(t.source, t.query, len(lines))
	}
	return nil
}

// backlog prints the last lines that match. It returns them and perhaps older
// ones, as search.Stored does for enough.
func (t *tail) backlog(ctx context.Context, enough int) ([]redislog.Line, error) {
	var found search.Result
	job := longJob
	if t.filter.Empty() {
		job = shortJob
	}
	if err := t.source.read(ctx, job, func(ctx context.Context) (err error) {
		found, err = search.Stored(ctx, t.source.reader, t.query, t.filter, enough)
		return err
	}); err != nil {
		return nil, err
	}
	last := found.Lines[max(len(found.Lines)-t.query.Limit, 0):]
	if !found.Horizon.IsZero() && (len(last) < t.query.Limit || len(last) > 0 && !last[0].Time.After(found.Horizon)) {
		t.note("matches from before %s may be missing: a name has more lines than one search reads", clock(found.Horizon, true))
	}
	return found.Lines, t.print(last...)
}

func (t *tail) print(lines ...redislog.Line) error {
	if t.json {
		return printEach(t.console, lines, jsonOfLine)
	}
	now := time.Now()
	t.dated = t.dated || slices.ContainsFunc(lines, func(l redislog.Line) bool { return !l.Time.IsZero() && !sameDay(l.Time, now) })
	for _, l := range lines {
		t.nameColumns = max(t.nameColumns, term.Width(term.Text(l.Name)))
	}
	for _, l := range lines {
		name, attrs := term.Text(l.Name), pairs(t.screen, l.Attrs)
		if attrs != "" {
			attrs = " " + attrs
		}
		fmt.Fprintf(t.out, "%s %s %s%*s  %s%s\n",
			t.screen.Paint(term.Dim, clock(l.Time, t.dated)),
			t.screen.Paint(severityStyles[l.Severity], fmt.Sprintf("%-8s", l.Severity)),
			name, t.nameColumns-term.Width(name), "",
			t.screen.Paint(term.Bold, term.Text(l.Message)), attrs)
	}
	return nil
}

func sameDay(a, b time.Time) bool {
	a, b = a.Local(), b.Local()
	return a.YearDay() == b.YearDay() && a.Year() == b.Year()
}

// clock returns t in local time, or as many dashes if it is zero.
func clock(t time.Time, dated bool) string {
	layout := "15:04:05.000"
	if dated {
		layout = time.DateOnly + " " + layout
	}
	if t.IsZero() {
		return strings.Repeat("-", len(layout))
	}
	return t.Local().Format(layout)
}
