package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/internal/show"
)

// How many timeouts a whole job may take, however go-redis retries within it.
const (
	shortJob = 2 // a handful of round trips
	longJob  = 20
)

var errInterrupted = errors.New("interrupted")

// A session is one run of a command that reads: what its flags ask for, and its way to Redis.
type session struct {
	*console
	server
	query redislog.Query
	json  bool

	conn   *connect.Conn // nil until it is connected
	reader *redislog.Reader
}

// newSession defines the flags that names, top, tail and doctor share.
func newSession(flags *flag.FlagSet, c *console, levelUsage string) *session {
	s := &session{console: c}
	s.define(flags, urlUsage)
	textFlag(flags, "name", "only the service with this `NAME`; may be repeated (default all)", func(name string) { s.query.Names = append(s.query.Names, name) })
	levelFlag(flags, levelUsage, func(level slog.Level) { s.query.Level = level })
	flags.BoolVar(&s.json, "json", false, "print one JSON object a line")
	return s
}

// lowest returns the mildest severity that is asked for.
func (s *session) lowest() show.Severity {
	return show.SeverityOf(cmp.Or[slog.Leveler](s.query.Level, slog.LevelDebug).Level())
}

// connected returns an action that connects s, and then runs job.
func (s *session) connected(job action) action {
	return func(ctx context.Context) error {
		conn, err := connect.Open(ctx, s.target(s.server))
		if ctx.Err() != nil && err != nil {
			return errInterrupted
		} else if err != nil {
			return err
		}
		defer conn.Client.Close()
		s.use(conn)
		return job(ctx)
	}
}

func (s *session) use(conn *connect.Conn) {
	s.conn, s.reader = conn, redislog.NewReader(conn.Client).WithPrefix(s.prefix)
}

// ask calls a method of the Reader with the session's query, within so many timeouts, and explains a failure.
func ask[T any](ctx context.Context, s *session, timeouts int, method func(context.Context, redislog.Query) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeouts)*s.timeout)
	defer cancel()
	answer, err := method(ctx, s.query)
	return answer, s.explain(err)
}

func (s *session) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return errInterrupted
	case errors.Is(err, redislog.ErrUnknownName):
		return fmt.Errorf("%s at %s (redislog names lists those there are)", strings.TrimPrefix(err.Error(), "redislog: "), s.conn.Addr)
	}
	return s.conn.Explain(err)
}

// noteScope says what an empty or short answer does and does not mean.
func (s *session) noteScope(found int) {
	if found == 0 && s.query.Match != nil {
		s.note("no stored line matches")
	} else if found == 0 {
		var scope string
		if s.query.Level != nil {
			scope = " at this level or above"
		}
		if !s.query.Since.IsZero() {
			scope += " since " + moment(s.query.Since, time.Now())
		}
		s.note("nothing logged%s in Redis at %s", scope, s.conn.Addr)
	}
	if len(s.query.Names) == 0 && s.reader.Partial() {
		s.note("could not scan every key, so a name that only other writers use may be missing; --name finds any")
	}
}

// pause waits for d, and reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
