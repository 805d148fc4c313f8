package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

var tailCommand = command{
	name:    "tail",
	summary: "the newest lines, filtered or live",
	details: `Prints the newest lines of all severities in time order, in local time. With a filter they
are the newest that match, of all that are stored. A line must meet every term:

  word, "a phrase"    is in the line, in any case unless it has a capital
  key=value           is exactly an attribute; msg is the message
  key!=value, -word   is not so

In any term, <*> stands for any text.`,
	examples: []string{
		"redislog tail -f --level warning",
		`redislog tail --name api -n 50 --filter '"timed out" host!=web-1 -retry'`,
		"redislog tail --where req.id=8f3a --json | jq .attrs",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		r := reading{query: redislog.Query{Limit: defaultRows}}
		r.define(flags, levelUsage)
		countFlag(flags, &r.query.Limit, 0, "show the last `N` lines")
		follow := flags.Bool("f", false, "go on printing lines as they come")
		sinceFlag(flags, &r.query.Since, "only lines")
		filterFlags(flags, &r.query)
		return func(ctx context.Context) error {
			return c.use(ctx, r.server, func(s source) error {
				t := &tail{console: c, source: s, reading: r}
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

	nameColumns int  // the widest so far
	dated       bool // some line so far was not of today
}

func (t *tail) once(ctx context.Context) error {
	if t.query.Limit == 0 {
		// To a Reader zero means its default. An unknown name must still be refused.
		t.query.Limit, t.query.Match = 1, nil
		_, err := t.recent(ctx)
		return err
	}
	lines, err := t.recent(ctx)
	if err != nil {
		return err
	}
	if err := t.print(lines...); err != nil {
		return err
	}
	return t.noteReach(ctx, len(lines))
}

// noteReach says how far back the kept lines go, when a search came up short for that reason.
func (t *tail) noteReach(ctx context.Context, found int) error {
	t.noteScope(t.source, t.query, found)
	searchFailed := t.query.Match != nil && found == 0
	if !searchFailed && (t.query.Since.IsZero() || found == t.query.Limit) {
		return nil
	}
	return t.source.read(ctx, shortJob, func(ctx context.Context) error {
		reach, err := t.source.reader.Reach(ctx, t.query)
		if reach.After(t.query.Since) {
			now := time.Now()
			t.note("the kept lines reach back only to %s (%s); try --name, --level or top --since",
				clock(reach, !sameDay(reach, now)), show.Age(reach, now))
		}
		return err
	})
}

func (t *tail) recent(ctx context.Context) (lines []redislog.Line, err error) {
	job := shortJob
	if t.query.Match != nil {
		job = longJob
	}
	err = t.source.read(ctx, job, func(ctx context.Context) (err error) {
		lines, err = t.source.reader.Recent(ctx, t.query)
		return err
	})
	return lines, err
}

// fit widens the columns to hold lines.
func (t *tail) fit(lines []redislog.Line) {
	now := time.Now()
	for _, l := range lines {
		t.dated = t.dated || !l.Time.IsZero() && !sameDay(l.Time, now)
		t.nameColumns = max(t.nameColumns, term.Width(show.Text(l.Name)))
	}
}

func (t *tail) print(lines ...redislog.Line) error {
	if t.json {
		return printEach(t.console, lines, jsonOfLine)
	}
	t.fit(lines)
	for _, l := range lines {
		name, attrs := show.Text(l.Name), pairs(t.screen, l.Attrs)
		if attrs != "" {
			attrs = " " + attrs
		}
		fmt.Fprintf(t.out, "%s %s %s%*s  %s%s\n",
			t.screen.Paint(term.Dim, clock(l.Time, t.dated)),
			t.screen.Paint(severityStyles[l.Severity], fmt.Sprintf("%-8s", l.Severity)),
			name, t.nameColumns-term.Width(name), "",
			t.screen.Paint(term.Bold, show.Text(show.Message(l.Message))), attrs)
	}
	return nil
}
