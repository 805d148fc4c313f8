package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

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
	define: func(flags *flag.FlagSet, c *console) action {
		t := &tail{session: newSession(flags, c, levelUsage)}
		countFlag(flags, &t.query.Limit, 0, "show the last `N` lines")
		flags.BoolVar(&t.live, "f", false, "go on printing lines as they come")
		sinceFlag(flags, &t.query.Since, "only lines")
		filterFlags(flags, &t.query)
		return t.connected(t.run)
	},
}

// A tail prints lines.
type tail struct {
	*session
	live bool

	nameColumns int  // the widest so far
	dated       bool // some line so far was not of today
}

func (t *tail) run(ctx context.Context) error {
	switch {
	case t.live && (t.query.Limit == 0 || t.json):
		return t.follow(ctx)
	case t.query.Limit == 0:
		// To a Reader zero means its default. An unknown name must still be refused.
		t.query.Limit, t.query.Match = 1, nil
		_, err := ask(ctx, t.session, shortJob, t.reader.Recent)
		return err
	}
	job := shortJob
	if t.query.Match != nil {
		job = longJob
	}
	lines, err := ask(ctx, t.session, job, t.reader.Recent)
	if err != nil {
		return err
	}
	if t.live {
		t.fit(lines) // Follow gives them again, but one at a time, too late for the columns to line up
	} else {
		err = t.print(lines...)
	}
	if err := cmp.Or(err, t.noteReach(ctx, len(lines))); err != nil || !t.live {
		return err
	}
	return t.follow(ctx)
}

// noteReach says how far back the kept lines go, when a search came up short for that reason.
func (t *tail) noteReach(ctx context.Context, found int) error {
	t.noteScope(found)
	searchFailed := t.query.Match != nil && found == 0
	if !searchFailed && (t.query.Since.IsZero() || found == t.query.Limit) {
		return nil
	}
	reach, err := ask(ctx, t.session, shortJob, t.reader.Reach)
	if now := time.Now(); reach.After(t.query.Since) {
		t.note("the kept lines reach back only to %s (%s); try --name, --level or top --since",
			clock(reach, otherDay(reach, now)), show.Age(reach, now))
	}
	return err
}

// follow prints the last lines and then new ones, until ctx ends.
func (t *tail) follow(ctx context.Context) error {
	for l, err := range t.reader.Follow(ctx, t.query) {
		if errors.Is(err, redislog.ErrUnknownName) || redis.IsPermissionError(err) {
			return t.explain(err)
		} else if err != nil {
			t.awaitRedis(ctx, err)
			continue
		}
		if l.Skipped > 0 {
			t.note("skipped %d %s lines of %s, which came faster than its list keeps them", l.Skipped, l.Severity, l.Name)
			if l.Raw == "" { // the line after the gap did not match
				continue
			}
		}
		if err := cmp.Or(t.print(l), t.out.Flush()); err != nil {
			return err
		}
	}
	return nil
}

// awaitRedis reports a failure, and returns when Redis can be read again or ctx ends.
func (t *tail) awaitRedis(ctx context.Context, failure error) {
	t.note("%v; retrying", t.explain(failure))
	for pause(ctx, time.Second/2) {
		// A restart can have emptied it, which makes every name unknown.
		if _, err := t.reader.Recent(ctx, redislog.Query{Names: t.query.Names, Limit: 1}); err == nil || errors.Is(err, redislog.ErrUnknownName) {
			t.note("reconnected")
			return
		}
	}
}

// fit widens the columns to hold lines.
func (t *tail) fit(lines []redislog.Line) {
	now := time.Now()
	for _, l := range lines {
		t.dated = t.dated || otherDay(l.Time, now)
		t.nameColumns = max(t.nameColumns, term.Width(show.Text(l.Name)))
	}
}

func (t *tail) print(lines ...redislog.Line) error {
	if t.json {
		return printEach(t.console, lines, func(l redislog.Line) *lineJSON { return jsonOfLine(&l) })
	}
	t.fit(lines)
	for _, l := range lines {
		name := show.Text(l.Name)
		fmt.Fprintf(t.out, "%s %s %s%*s  %s",
			t.screen.Paint(term.Dim, clock(l.Time, t.dated)),
			t.screen.Paint(styleOf(l.Severity), fmt.Sprintf("%-8s", l.Severity)),
			name, t.nameColumns-term.Width(name), "",
			t.screen.Paint(term.Bold, show.Text(show.Message(l.Message))))
		gap := "  "
		for _, a := range l.Attrs {
			t.out.WriteString(gap + t.screen.Paint(term.Dim, show.Word(a.Key)+"=") + show.Value(a.Value))
			gap = " "
		}
		t.out.WriteByte('\n')
	}
	return nil
}
