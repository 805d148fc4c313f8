package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/cmd/redislog/internal/pipe"
	"github.com/redislog/redislog/internal/show"
)

// pipeInterval is how long a line may wait to share a write with others.
const pipeInterval = 100 * time.Millisecond

var pipeCommand = command{
	name:    "pipe",
	summary: "store standard input, for programs that are not written in Go",
	details: `Stores each line of standard input. A JSON object keeps its time, level, message and
attributes. A leading syslog <PRI> sets the level. Anything else is a message at --level.

While Redis is down, even at the start, lines go to standard error and are held for its return.
At the end of the input, or on SIGTERM, it flushes, and exits with 1 if anything was not stored.`,
	examples: []string{
		"node server.js | redislog pipe --name api",
		"./backup.sh 2>&1 >/dev/null | redislog pipe --name backup --level error",
		"journalctl -f -n 0 -o json -u nginx | redislog pipe --name nginx --mask",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var (
			to    server
			name  string
			level slog.Level
		)
		to.define(flags, urlUsage)
		textFlag(flags, "name", "the `NAME` of the service (required)", func(text string) { name = text })
		levelFlag(flags, "the `LEVEL` of lines that have none (default info)", func(l slog.Level) { level = l })
		mask := flags.Bool("mask", false, "count messages as one if they differ only in numbers, IDs, paths and the like")
		return func(ctx context.Context) error {
			if name == "" {
				return usageError(flags, "--name is required")
			}
			options := []redislog.Option{redislog.WithName(name)}
			if *mask {
				options = append(options, redislog.WithGroupBy(redislog.MaskVariables))
			}
			return c.pipe(ctx, to, level, options)
		}
	},
}

func (c *console) pipe(ctx context.Context, to server, level slog.Level, options []redislog.Option) error {
	// Neither a signal nor an outage may cost the lines that are already waiting.
	patient := context.WithoutCancel(ctx)
	conn, err := connect.OpenForHandler(patient, c.target(to))
	if err != nil {
		return err
	}
	defer conn.Client.Close()
	h := redislog.NewHandler(conn.Client, append(options,
		redislog.WithLevel(slog.Level(math.MinInt)),
		redislog.WithBuffering(pipeInterval),
		redislog.WithWaitLevel(slog.Level(math.MaxInt)), // the producer never waits for Redis
		redislog.WithFallback(show.JSONLines(c.err)))...)
	readErr := pipe.Copy(ctx, h, c.in, level)

	ctx, cancel := context.WithTimeout(patient, to.timeout)
	defer cancel()
	err = h.Close(ctx)
	stats := h.Stats()
	if stats.Accepted == 0 && readErr == nil {
		// No write has shown whether Redis can be used.
		return c.use(patient, to, func(source) error { return nil })
	}
	if stats.Written < stats.Accepted {
		return fmt.Errorf("%d of %d lines were not confirmed as stored: %w", stats.Accepted-stats.Written, stats.Accepted, conn.Explain(causeOf(err)))
	}
	if stats.Uncounted > 0 {
		c.note("%d of %d lines are stored but not counted: older than the two newest hours, or among too many distinct messages (see --mask)", stats.Uncounted, stats.Accepted)
	}
	return readErr
}

// causeOf returns why a flush failed, without the deadline that ended it.
func causeOf(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes := joined.Unwrap()
		return causes[len(causes)-1]
	}
	return err
}
