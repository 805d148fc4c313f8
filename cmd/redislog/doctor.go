package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

const (
	exitProblems    = 1
	exitCannotCheck = 2
)

var doctorCommand = command{
	name:    "doctor",
	summary: "check the keys and the servers, and say what to do",
	details: `Checks the log keys and every shard, and only reads. A check that an ACL denies is skipped.
Exits with 0 if all is well, 1 if there are problems, and 2 if it could not run.`,
	examples: []string{
		"redislog doctor",
		"redislog doctor --name api --level error",
		"redislog doctor --json | jq 'select(.status == \"problem\")'",
	},
	define: func(flags *flag.FlagSet, c *console) action {
		s := newSession(flags, c, "at this `LEVEL`: warning leaves out the checks that pass, and error the skipped ones too")
		return func(ctx context.Context) error {
			err := s.connected(s.doctor)(ctx)
			if err != nil && err != errProblems {
				return exitError{exitCannotCheck, err}
			}
			return err
		}
	},
}

var errProblems error = exitError{status: exitProblems}

// statuses are in the order they are printed, with problems last, next to the prompt.
var statuses = []struct {
	status redislog.Status
	level  slog.Level // for --level
	style  term.Style
}{
	{redislog.StatusOK, slog.LevelInfo, term.Green},
	{redislog.StatusSkipped, slog.LevelWarn, term.Yellow},
	{redislog.StatusProblem, redislog.LevelCritical, term.Alarm},
}

func (s *session) doctor(ctx context.Context) error {
	findings, err := ask(ctx, s, longJob, func(ctx context.Context, q redislog.Query) ([]redislog.Finding, error) {
		return s.reader.Diagnose(ctx, q.Names...)
	})
	if err != nil {
		return err
	}

	var shown []redislog.Finding
	var table term.Table
	counts := make(map[redislog.Status]int)
	for _, kind := range statuses {
		for _, f := range findings {
			if f.Status != kind.status {
				continue
			}
			if counts[f.Status]++; show.SeverityOf(kind.level) >= s.lowest() {
				shown, table = append(shown, f), appendFinding(table, f, kind.style)
			}
		}
	}
	problems := counts[redislog.StatusProblem]
	if s.json {
		err = printEach(s.console, shown, func(f redislog.Finding) findingJSON { return findingJSON(f) })
	} else {
		s.screen.Print(s.out, table)
		s.println(term.Bold, fmt.Sprintf("Problems: %d, skipped: %d, ok: %d", problems, counts[redislog.StatusSkipped], counts[redislog.StatusOK]))
	}
	if err == nil && problems > 0 {
		return errProblems
	}
	return err
}

func appendFinding(table term.Table, f redislog.Finding, style term.Style) term.Table {
	seen := f.Seen
	if f.Subject != "" {
		seen = f.Subject + ": " + seen
	}
	table = append(table, []term.Cell{{Text: string(f.Status), Style: style}, {Text: f.Check}, {Text: seen, Whole: true}})
	if f.Remedy != "" {
		table = append(table, []term.Cell{{}, {}, {Text: "→ " + f.Remedy, Style: term.Bold, Whole: true}})
	}
	return table
}
