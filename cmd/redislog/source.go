package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
)

const defaultURL = "redis://localhost:6379"

// How many timeouts a whole job may take, however go-redis retries within it.
const (
	shortJob = 2 // a handful of round trips
	longJob  = 20
)

var errInterrupted = errors.New("interrupted")

// A source is a connection and its reader.
type source struct {
	*connect.Conn
	reader  *redislog.Reader
	timeout time.Duration
}

func (c *console) target(s server) connect.Target {
	return connect.Target{URL: cmp.Or(s.url, c.getenv("REDIS_URL"), defaultURL), Timeout: s.timeout, TLS: s.tls}
}

// tlsFlags have the names that redis-cli gives them.
func tlsFlags(flags *flag.FlagSet, t *connect.TLS) {
	flags.BoolVar(&t.On, "tls", false, "use TLS, as rediss:// and each of --cacert, --cert and --sni do")
	textFlag(flags, "cacert", "trust the authorities in this PEM `FILE` (default the system's)", func(path string) { t.CACert = path })
	textFlag(flags, "cert", "show Redis the client certificate in this PEM `FILE`", func(path string) { t.Cert = path })
	textFlag(flags, "key", "the PEM `FILE` with the key of --cert (default the same file)", func(path string) { t.Key = path })
	textFlag(flags, "sni", "the `HOST` that Redis's certificate names (default the URL's)", func(host string) { t.SNI = host })
}

// use runs job on a connection to s.
func (c *console) use(ctx context.Context, s server, job func(source) error) error {
	conn, err := connect.Open(ctx, c.target(s))
	if ctx.Err() != nil && err != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	defer conn.Client.Close()
	return job(source{conn, redislog.NewReader(conn.Client).WithPrefix(s.prefix), s.timeout})
}

// read runs a job that ends by itself, and explains its failure.
func (s source) read(ctx context.Context, timeouts int, job func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeouts)*s.timeout)
	defer cancel()
	return s.explain(job(ctx))
}

func (s source) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return errInterrupted
	case errors.Is(err, redislog.ErrUnknownName):
		return fmt.Errorf("%s at %s (redislog names lists those there are)", strings.TrimPrefix(err.Error(), "redislog: "), s.Addr)
	}
	return s.Explain(err)
}

// noteScope says what an empty or short answer does and does not mean.
func (c *console) noteScope(s source, q redislog.Query, found int) {
	if found == 0 && q.Match != nil {
		c.note("no stored line matches")
	} else if found == 0 {
		var scope string
		if q.Level != nil {
			scope = " at this level or above"
		}
		if !q.Since.IsZero() {
			scope += " since " + moment(q.Since, time.Now())
		}
		c.note("nothing logged%s in Redis at %s", scope, s.Addr)
	}
	if len(q.Names) == 0 && s.reader.Partial() {
		c.note("could not scan every key, so a name that only other writers use may be missing; --name finds any")
	}
}
