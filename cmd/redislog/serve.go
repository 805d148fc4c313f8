package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/viewer"
)

const (
	shutdownTimeout = 2 * time.Second
	reconnectPause  = time.Second
)

var serveCommand = command{
	name:    "serve",
	summary: "serve a live page of all this",
	details: `Serves a live, read-only page, and Prometheus metrics at /metrics. It starts even if Redis is down.

If $` + passwordVariable + ` is set, every request needs that password, with any user name.
Without one it listens only on loopback, unless it is given --no-password.`,
	examples: []string{
		"redislog serve",
		"redislog serve --host logs.example.com --url rediss://redis.example.com",
		passwordVariable + "=… redislog serve --listen :8379",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var from server
		from.define(flags, urlUsage)
		var to access
		to.define(flags)
		return func(ctx context.Context) error { return c.serveRedis(ctx, from, to) }
	},
}

// pagesOf returns the metrics at /metrics, and the page at every other path.
func pagesOf(reader *redislog.Reader, addr string) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", viewer.New(reader, viewer.WithRedisName(addr)))
	mux.Handle("/metrics", viewer.Metrics(reader))
	return mux
}

// serveRedis serves from a client that guesses what kind of Redis it has, until
// an answer tells a server from a node of a cluster.
func (c *console) serveRedis(ctx context.Context, from server, to access) error {
	guess, err := connect.OpenForHandler(ctx, c.target(from))
	if err != nil {
		return err
	}
	defer guess.Client.Close()
	var pages atomic.Pointer[http.ServeMux]
	pages.Store(pagesOf(redislog.NewReader(guess.Client).WithPrefix(from.prefix), guess.Addr))

	return c.serve(ctx, to, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { pages.Load().ServeHTTP(w, r) }),
		func(ctx context.Context) {
			c.useWhenUp(ctx, from, func(s source) {
				pages.Store(pagesOf(s.reader, s.Addr))
				<-ctx.Done()
			})
		})
}

// useWhenUp runs job once Redis can be used, and says why it waits.
func (c *console) useWhenUp(ctx context.Context, from server, job func(source)) {
	for told := ""; ; {
		err := c.use(ctx, from, func(s source) error { job(s); return nil })
		if err == nil || ctx.Err() != nil {
			return
		}
		if err.Error() != told {
			told = err.Error()
			c.note("%s; trying again", told)
		}
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
			return
		}
	}
}

// serve serves pages, and runs beside, until ctx ends.
func (c *console) serve(ctx context.Context, to access, pages http.Handler, beside func(context.Context)) error {
	listener, err := net.Listen("tcp", to.listen)
	if err != nil {
		return fmt.Errorf("%w (see --listen)", err)
	}
	defer listener.Close()
	handler, err := to.guard(pages, listener.Addr().(*net.TCPAddr).IP.IsLoopback(), c.getenv(passwordVariable))
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          log.New(c.err, "redislog: ", 0),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Fprintf(c.out, "Serving http://%s/ (Ctrl-C to stop)\n", listener.Addr())
	c.out.Flush()

	var running sync.WaitGroup
	defer running.Wait()
	besideCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running.Go(func() { beside(besideCtx) })

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	server.Shutdown(grace) // Close ends any request that outlasts it
	return nil
}
