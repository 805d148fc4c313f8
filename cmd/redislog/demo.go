package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/alicebob/miniredis/v2"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/demo"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
)

const demoLines = 4

var demoCommand = command{
	name:    "demo",
	summary: "see it work, with nothing installed",
	details: `Runs a small web shop that logs to an embedded Redis, and prints what top and tail read back.
A deploy 12 minutes ago has cut one of its three replicas off from the database.

$REDIS_URL is ignored. With --url it writes to that Redis, under the names demo-web and
demo-pay alone, and those keys expire within 49 hours.`,
	examples: []string{
		"redislog demo",
		"redislog demo --serve",
		"redislog demo --url redis://localhost:6379 && redislog top --since 24h",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var to server
		to.define(flags, "write to the Redis at this `URL` (default an embedded one)")
		serve := flags.Bool("serve", false, "keep the traffic coming, and serve the live page")
		var at access
		at.define(flags)
		return func(ctx context.Context) error {
			if !*serve && at.listen != defaultListen {
				return usageError(flags, "--listen needs --serve")
			}
			if to.url == "" {
				embedded, err := miniredis.Run()
				if err != nil {
					return fmt.Errorf("starting the embedded Redis: %w", err)
				}
				defer embedded.Close()
				to.url = "redis://" + embedded.Addr()
			}
			return c.use(ctx, to, func(s source) error { return c.demo(ctx, s, to.prefix, *serve, at) })
		}
	},
}

func (c *console) demo(ctx context.Context, s source, prefix string, serve bool, at access) error {
	shop, err := demo.Start(ctx, s.Client, prefix)
	if err != nil {
		return s.explain(err)
	}
	defer shop.Close()

	if serve {
		return c.serve(ctx, at, pagesOf(s.reader, s.Addr), shop.Run)
	}

	fmt.Fprintln(c.out, c.screen.Paint(term.Dim, "$ redislog top"))
	if err := c.top(ctx, s, reading{query: redislog.Query{Names: demo.Names(), Limit: defaultRows, Fold: true}}); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "\n%s\n", c.screen.Paint(term.Dim, fmt.Sprint("$ redislog tail -n ", demoLines)))
	t := tail{console: c, source: s, reading: reading{query: redislog.Query{Names: demo.Names(), Limit: demoLines}}}
	return t.once(ctx)
}
