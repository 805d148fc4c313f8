package main

import (
	"context"
	"flag"
	"fmt"
	"slices"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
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
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var r reading
		r.define(flags, "at this `LEVEL`: warning leaves out the checks that pass, and error the skipped ones too")
		return func(ctx context.Context) error {
			var problems int
			err := c.use(ctx, r.server, func(s source) (err error) {
				problems, err = c.doctor(ctx, s, r)
				return err
			})
			if err != nil {
				return exitError{exitCannotCheck, err}
			}
			if problems > 0 {
				return exitError{status: exitProblems}
			}
			return nil
		}
	},
}

// statuses are in the order they are printed, with problems last, next to the prompt.
var statuses = []struct {
	status   redislog.Status
	severity string
	style    term.Style
}{
	{redislog.StatusOK, "info", term.Green},
	{redislog.StatusSkipped, "warning", term.Yellow},
	{redislog.StatusProblem, "critical", term.Alarm},
}

func (c *console) doctor(ctx context.Context, s source, r reading) (problems int, err error) {
	var findings []redislog.Finding
	if err := s.read(ctx, longJob, func(ctx context.Context) (err error) {
		findings, err = s.reader.Diagnose(ctx, r.query.Names...)
		return err
	}); err != nil {
		return 0, err
	}

	var shown []redislog.Finding
	var table term.Table
	counts := make(map[redislog.Status]int)
	for _, kind := range statuses {
		group := slices.DeleteFunc(slices.Clone(findings), func(f redislog.Finding) bool { return f.Status != kind.status })
		if counts[kind.status] = len(group); !r.selects(kind.severity) {
			continue
		}
		shown = append(shown, group...)
		for _, f := range group {
			table = appendFinding(table, f, kind.style)
		}
	}
	problems = counts[redislog.StatusProblem]
	if r.json {
		return problems, printEach(c, shown, jsonOfFinding)
	}
	c.screen.Print(c.out, table)
	summary := fmt.Sprintf("Problems: %d, skipped: %d, ok: %d", problems, counts[redislog.StatusSkipped], counts[redislog.StatusOK])
	fmt.Fprintln(c.out, c.screen.Paint(term.Bold, summary))
	return problems, nil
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

type findingJSON struct {
	Status  string `json:"status"`
	Check   string `json:"check"`
	Subject string `json:"subject"`
	Seen    string `json:"seen"`
	Remedy  string `json:"remedy,omitzero"`
}

func jsonOfFinding(f redislog.Finding) findingJSON {
	return findingJSON{string(f.Status), f.Check, f.Subject, f.Seen, f.Remedy}
}
