package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/show"
)

const (
	defaultURL     = "redis://localhost:6379"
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
	s.timeout = defaultTimeout
	flags.Func("timeout", fmt.Sprintf("the `DURATION` to wait for an answer from Redis (default %v)", s.timeout), func(text string) (err error) {
		if s.timeout, err = time.ParseDuration(text); err != nil || s.timeout <= 0 {
			return errors.New("want a duration such as 10s")
		}
		return nil
	})
	textFlag(flags, "prefix", "the `TEXT` before every key, as given to WithPrefix (default none)", func(prefix string) { s.prefix = prefix })

	// These have the names that redis-cli gives them.
	flags.BoolVar(&s.tls.On, "tls", false, "use TLS, as rediss:// and each of --cacert, --cert and --sni do")
	textFlag(flags, "cacert", "trust the authorities in this PEM `FILE` (default the system's)", func(path string) { s.tls.CACert = path })
	textFlag(flags, "cert", "show Redis the client certificate in this PEM `FILE`", func(path string) { s.tls.Cert = path })
	textFlag(flags, "key", "the PEM `FILE` with the key of --cert (default the same file)", func(path string) { s.tls.Key = path })
	textFlag(flags, "sni", "the `HOST` that Redis's certificate names (default the URL's)", func(host string) { s.tls.SNI = host })
}

func (c *console) target(s server) connect.Target {
	return connect.Target{URL: cmp.Or(s.url, c.getenv("REDIS_URL"), defaultURL), Timeout: s.timeout, TLS: s.tls}
}

const urlUsage = "the `URL` of Redis (default $REDIS_URL, or " + defaultURL + ")"

var levelUsage = "only this `LEVEL` and above: " + show.SeverityChoices()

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
		level, err := show.ParseLevel(name)
		set(level)
		return err
	})
}

// countFlag defines -n.
func countFlag(flags *flag.FlagSet, n *int, least int, usage string) {
	*n = defaultRows
	flags.Func("n", fmt.Sprintf("%s, up to %d (default %d)", usage, schema.MaxElements, *n), func(text string) (err error) {
		*n, err = parseCount(text, least)
		return err
	})
}

func parseCount(text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > schema.MaxElements {
		return 0, fmt.Errorf("want a number from %d to %d", least, schema.MaxElements)
	}
	return n, nil
}

// filterFlags defines the flags that each narrow q.Match.
func filterFlags(flags *flag.FlagSet, q *redislog.Query) {
	define := func(name, usage string, parse func(string) (show.Filter, error)) {
		flags.Func(name, usage+"; may be repeated", func(text string) error {
			filter, err := parse(text)
			if err != nil {
				return err
			} else if text == "" {
				return errEmpty
			}
			earlier := q.Match
			q.Match = func(l redislog.Line) bool { return (earlier == nil || earlier(l)) && filter.Match(l) }
			return nil
		})
	}
	define("filter", "only lines that meet these `TERMS`", show.ParseFilter)
	define("grep", "only lines with this `TEXT`, as one phrase", func(text string) (show.Filter, error) { return show.Phrase(text), nil })
	define("where", "only lines with the attribute `KEY=VALUE`, or without KEY!=VALUE", show.ParsePair)
}
