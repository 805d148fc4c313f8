package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/cmd/redislog/internal/pipe"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/show"
)

// pipeInterval is how long a line may wait to share a write with others.
const pipeInterval = 100 * time.Millisecond

var pipeCommand = command{
	name:    "pipe",
	summary: "store standard input, for programs that are not written in Go",
	details: `Stores standard input as records. It reads JSON, logfmt, and text that is led by a time or a level,
also inside the wrappers of containers, syslog and the journal. A stack trace joins its record.
Anything else is a message at --level.

While Redis is down, even at the start, lines go to standard error and are held for its return.
At the end of the input, or on SIGTERM, it flushes, and exits with 1 if anything was not stored.`,
	examples: []string{
		"node server.js 2>&1 | redislog pipe --name api --tee",
		"./backup.sh 2>&1 >/dev/null | redislog pipe --name backup --level error",
		"journalctl -f -n 0 -o json --all -u nginx | redislog pipe --name nginx --mask",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var p piping
		p.define(flags)
		return func(ctx context.Context) error {
			if p.name == "" {
				return usageError(flags, "--name is required")
			}
			return c.pipe(ctx, p)
		}
	},
}

// piping is the flags of pipe.
type piping struct {
	server
	name      string
	level     slog.Level
	mask, tee bool
	options   []redislog.Option
}

func (p *piping) define(flags *flag.FlagSet) {
	p.server.define(flags, urlUsage)
	textFlag(flags, "name", "the `NAME` of the service (required)", func(name string) { p.name = name })
	levelFlag(flags, "the `LEVEL` of lines that have none (default info)", func(level slog.Level) { p.level = level })
	flags.BoolVar(&p.mask, "mask", false, "count messages as one if they differ only in numbers, IDs, paths and the like")
	flags.BoolVar(&p.tee, "tee", false, "copy the input to standard output, unchanged")
	textFlag(flags, "origin", "the `REPLICA` of lines that name no host (default this host's name)", func(origin string) {
		p.options = append(p.options, redislog.WithOrigin(origin))
	})
	flags.Func("limit", fmt.Sprintf("keep the newest `N` lines of each severity, up to %d (default 100)", schema.MaxElements), func(text string) error {
		n, err := parseCount(text, 1)
		p.options = append(p.options, redislog.WithRecentLimit(n))
		return err
	})
	flags.Func("retention", "the `DURATION` for which keys outlive their last use (default 7d)", func(text string) error {
		d, err := parseDuration(text)
		if err != nil || d < time.Hour {
			return errors.New("want a duration of at least an hour, such as 12h or 30d")
		}
		p.options = append(p.options, redislog.WithRetention(d))
		return nil
	})
}

func (c *console) pipe(ctx context.Context, p piping) error {
	// Neither a signal nor an outage may cost the lines that are already waiting.
	patient := context.WithoutCancel(ctx)
	conn, err := connect.OpenForHandler(patient, c.target(p.server))
	if err != nil {
		return err
	}
	defer conn.Client.Close()
	options := append(p.options, redislog.WithName(p.name), redislog.WithPrefix(p.prefix),
		redislog.WithLevel(slog.Level(math.MinInt)),
		redislog.WithBuffering(pipeInterval),
		redislog.WithWaitLevel(slog.Level(math.MaxInt)), // the producer never waits for Redis
		redislog.WithFallback(show.JSONLines(c.err)))
	if p.mask {
		options = append(options, redislog.WithGroupBy(redislog.MaskVariables))
	}
	in := c.in
	if p.tee {
		in = io.TeeReader(in, c.takeOutput())
		options = append(options, redislog.WithFallback(nil), redislog.WithNotices(show.JSONLines(c.err)))
	}
	h := redislog.NewHandler(conn.Client, options...)
	var to slog.Handler = h
	if !p.tee {
		to = &cautious{Handler: h}
	}
	readErr := pipe.Copy(ctx, to, in, p.level)

	ctx, cancel := context.WithTimeout(patient, p.timeout)
	defer cancel()
	err = h.Close(ctx)
	stats := h.Stats()
	if stats.Accepted == 0 && readErr == nil {
		// No write has shown whether Redis can be used.
		s := &session{console: c, server: p.server}
		return s.connected(func(context.Context) error { return nil })(patient)
	}
	if stats.Written < stats.Accepted {
		return fmt.Errorf("%d of %d lines were not confirmed as stored: %w", stats.Accepted-stats.Written, stats.Accepted, conn.Explain(causeOf(err)))
	}
	if stats.Uncounted > 0 {
		c.note("%d of %d lines are stored but not counted: older than the two newest hours, or among too many distinct messages (see --mask)", stats.Uncounted, stats.Accepted)
	}
	return readErr
}

// A cautious handler waits for its first record. Until a handler knows that Redis is down
// it keeps only the newest lines of a burst, and the others would never reach its fallback.
type cautious struct {
	*redislog.Handler
	first sync.Once
}

func (h *cautious) Handle(ctx context.Context, r slog.Record) error {
	defer h.first.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		h.Flush(ctx) // a failure shows on the fallback, and in the last flush
	})
	return h.Handler.Handle(ctx, r)
}

// takeOutput gives standard output to the goroutine that reads the input.
func (c *console) takeOutput() io.Writer {
	signal.Ignore(syscall.SIGPIPE)
	t := &tee{out: c.out, err: c.err}
	c.out = bufio.NewWriter(io.Discard)
	return t
}

// A tee writes at once, and never fails, so that its end is not the end of the storing.
type tee struct {
	out *bufio.Writer // nil once it has failed
	err io.Writer
}

func (t *tee) Write(p []byte) (int, error) {
	if t.out != nil {
		t.out.Write(p)
		if err := t.out.Flush(); err != nil {
			t.out = nil
			fmt.Fprintf(t.err, "redislog: --tee has stopped, and the storing goes on: %v\n", err)
		}
	}
	return len(p), nil
}

// causeOf returns why a flush failed, without the deadline that ended it.
func causeOf(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes := joined.Unwrap()
		return causes[len(causes)-1]
	}
	return err
}
