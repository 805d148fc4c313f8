package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

var namesCommand = command{
	name:    "names",
	summary: "which services log here, and how much",
	details: "Lists each service, when it last logged, and this hour's counts by severity.\nA count that ends in + is a lower bound.",
	examples: []string{
		"redislog names",
		"redislog names --level error --url rediss://:PASSWORD@redis.example.com",
		"redislog names --json | jq -r 'select(.counts.error > 0).name'",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var r reading
		r.define(flags, levelUsage)
		return func(ctx context.Context) error {
			return c.use(ctx, r.server, func(s source) error { return c.names(ctx, s, r) })
		}
	},
}

func (c *console) names(ctx context.Context, s source, r reading) error {
	var services []redislog.Service
	if err := s.read(ctx, shortJob, func(ctx context.Context) (err error) {
		services, err = s.reader.Names(ctx, r.query)
		return err
	}); err != nil {
		return err
	}
	defer c.noteScope(s, redislog.Query{Names: r.query.Names}, len(services))
	for i := range services {
		services[i].Totals = slices.DeleteFunc(services[i].Totals, func(t redislog.Total) bool { return !r.selects(t.Severity) })
	}
	if r.json {
		return printEach(c, services, jsonOfService)
	}
	if len(services) > 0 {
		c.printServices(services)
	}
	return nil
}

func (c *console) printServices(services []redislog.Service) {
	titles := []string{"NAME", "LAST SEEN"}
	for _, t := range services[0].Totals {
		titles = append(titles, ">"+strings.ToUpper(t.Severity))
	}
	table, now := term.Table{header(titles...)}, time.Now()
	for _, s := range services {
		row := []term.Cell{{Text: s.Name}, {Text: show.Age(s.LastLogged, now)}}
		for _, t := range s.Totals {
			style := severityStyles[t.Severity]
			if t.Count == 0 {
				style = term.Dim
			}
			row = append(row, term.Cell{Text: count(t.Count, t.LowerBound), Style: style, Right: true})
		}
		table = append(table, row)
	}
	fmt.Fprintln(c.out, c.screen.Paint(term.Bold, "Lines since "+services[0].Hour.Local().Format("15:04 MST")))
	c.screen.Print(c.out, table)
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
