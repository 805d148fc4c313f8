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
	define: func(flags *flag.FlagSet, c *console) action {
		s := &session{console: c}
		s.define(flags, "write to the Redis at this `URL` (default an embedded one)")
		serve := flags.Bool("serve", false, "keep the traffic coming, and serve the live page")
		to := defineAccess(flags)
		return func(ctx context.Context) error {
			if !*serve && (to.listen != defaultListen || to.hosts != nil || to.noPassword) {
				return usageError(flags, "--listen, --host and --no-password need --serve")
			}
			if s.url == "" {
				embedded, err := miniredis.Run()
				if err != nil {
					return fmt.Errorf("starting the embedded Redis: %w", err)
				}
				defer embedded.Close()
				s.url = "redis://" + embedded.Addr()
			}
			return s.connected(func(ctx context.Context) error { return s.demo(ctx, *serve, to) })(ctx)
		}
	},
}

func (s *session) demo(ctx context.Context, serve bool, to *access) error {
	shop := demo.New(s.conn.Client, s.prefix)
	defer shop.Close()
	if err := shop.Start(ctx); err != nil {
		return s.explain(err)
	}
	if serve {
		return s.serve(ctx, to, s.pages(), shop.Run)
	}

	s.println(term.Dim, "$ redislog top")
	s.query = redislog.Query{Names: demo.Names(), Limit: defaultRows, Fold: true}
	if err := s.top(ctx); err != nil {
		return err
	}
	fmt.Fprintln(s.out)
	s.println(term.Dim, fmt.Sprint("$ redislog tail -n ", demoLines))
	s.query.Limit = demoLines
	return (&tail{session: s}).run(ctx)
}
