package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

const (
	defaultTimeout = 3 * time.Second
	defaultRows    = 20
)

// errEmpty catches an unset shell variable, which must not quietly mean the default.
var errEmpty = errors.New("it is empty")

// server is the flags that say where Redis is.
type server struct {
	prefix  string
	url     string
	timeout time.Duration
	tls     connect.TLS
}

func (s *server) define(flags *flag.FlagSet, urlUsage string) {
	// $REDIS_URL is not the flag's default, which help would print.
	textFlag(flags, "url", urlUsage, func(url string) { s.url = url })
	tlsFlags(flags, &s.tls)
	s.timeout = defaultTimeout
	flags.Func("timeout", fmt.Sprintf("the `DURATION` to wait for an answer from Redis (default %v)", s.timeout), func(text string) (err error) {
		if s.timeout, err = time.ParseDuration(text); err != nil || s.timeout <= 0 {
			return errors.New("want a duration such as 10s")
		}
		return nil
	})
	textFlag(flags, "prefix", "the `TEXT` before every key, as given to WithPrefix (default none)", func(prefix string) { s.prefix = prefix })
}

const urlUsage = "the `URL` of Redis (default $REDIS_URL, or " + defaultURL + ")"

// reading is the flags of every command that reads.
type reading struct {
	server
	query redislog.Query
	json  bool
}

func (r *reading) define(flags *flag.FlagSet, levelUsage string) {
	r.server.define(flags, urlUsage)
	textFlag(flags, "name", "only the service with this `NAME`; may be repeated (default all)", func(name string) { r.query.Names = append(r.query.Names, name) })
	levelFlag(flags, levelUsage, func(level slog.Level) { r.query.Level = level })
	flags.BoolVar(&r.json, "json", false, "print one JSON object a line")
}

const levelUsage = "only this `LEVEL` and above: debug, info, warning, error or critical"

// selects reports whether a severity is at or above the level asked for.
func (r *reading) selects(severity string) bool {
	level, _ := line.ParseLevel(severity)
	return r.query.Level == nil || level >= redislog.SeverityOf(r.query.Level.Level()).Level
}

func textFlag(flags *flag.FlagSet, name, usage string, set func(string)) {
	flags.Func(name, usage, func(text string) error {
		if text == "" {
			return errEmpty
		}
		set(text)
		return nil
	})
}

func levelFlag(flags *flag.FlagSet, usage string, set func(slog.Level)) {
	flags.Func("level", usage, func(name string) error {
		level, ok := line.ParseLevel(name)
		if !ok {
			return errors.New("want debug, info, warning, error or critical")
		}
		set(level)
		return nil
	})
}

// countFlag defines -n, whose default is what n holds.
func countFlag(flags *flag.FlagSet, n *int, least int, usage string) {
	flags.Func("n", fmt.Sprintf("%s, up to %d (default %d)", usage, schema.MaxElements, *n), func(text string) (err error) {
		if *n, err = strconv.Atoi(text); err != nil || *n < least || *n > schema.MaxElements {
			return fmt.Errorf("want a number from %d to %d", least, schema.MaxElements)
		}
		return nil
	})
}
