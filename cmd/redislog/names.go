package main

import (
	"context"
	"flag"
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
	define: func(flags *flag.FlagSet, c *console) action {
		s := newSession(flags, c, levelUsage)
		return s.connected(s.names)
	},
}

func (s *session) names(ctx context.Context) error {
	services, err := ask(ctx, s, shortJob, func(ctx context.Context, q redislog.Query) ([]redislog.Service, error) { return s.reader.Names(ctx, q) })
	if err != nil {
		return err
	}
	for i := range services {
		services[i].Totals = services[i].Totals[s.lowest():]
	}
	s.query.Level = nil // it has chosen columns, and left out no name
	defer s.noteScope(len(services))
	if s.json {
		return printEach(s.console, services, jsonOfService)
	}
	if len(services) > 0 {
		s.printServices(services)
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
			style := styleOf(t.Severity)
			if t.Count == 0 {
				style = term.Dim
			}
			row = append(row, term.Cell{Text: count(t.Count, t.LowerBound), Style: style, Right: true})
		}
		table = append(table, row)
	}
	c.println(term.Bold, "Lines since "+services[0].Hour.Local().Format("15:04 MST"))
	c.screen.Print(c.out, table)
}
