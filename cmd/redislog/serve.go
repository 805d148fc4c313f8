package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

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
	define: func(flags *flag.FlagSet, c *console) action {
		s := &session{console: c}
		s.define(flags, urlUsage)
		to := defineAccess(flags)
		return func(ctx context.Context) error { return s.serveRedis(ctx, to) }
	},
}

// pages returns the metrics at /metrics, and the page at every other path.
func (s *session) pages() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", viewer.New(s.reader, viewer.WithRedisName(s.conn.Addr)))
	mux.Handle("/metrics", viewer.Metrics(s.reader))
	return mux
}

// serveRedis serves from a client that guesses what kind of Redis it has, until
// an answer tells a server from a node of a cluster.
func (s *session) serveRedis(ctx context.Context, to *access) error {
	guess, err := connect.OpenForHandler(ctx, s.target(s.server))
	if err != nil {
		return err
	}
	defer guess.Client.Close()
	s.use(guess)
	var pages atomic.Pointer[http.ServeMux]
	pages.Store(s.pages())
	replacePages := s.connected(func(ctx context.Context) error {
		pages.Store(s.pages())
		<-ctx.Done()
		return nil
	})

	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { pages.Load().ServeHTTP(w, r) })
	return s.serve(ctx, to, handler, func(ctx context.Context) {
		for told := ""; ctx.Err() == nil; pause(ctx, reconnectPause) {
			if err := replacePages(ctx); ctx.Err() == nil && err.Error() != told {
				told = err.Error()
				s.note("%s; trying again", told)
			}
		}
	})
}

// serve serves pages until ctx ends. Meanwhile it runs beside, which must last as long as its context.
func (c *console) serve(ctx context.Context, to *access, pages http.Handler, beside func(context.Context)) error {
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
	fmt.Fprintf(c.out, "Serving http://%s/ (Ctrl-C to stop)\n", listener.Addr())
	c.out.Flush()

	// The requests under way still need what beside holds, so its context ends after them.
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		grace, cancel := context.WithTimeout(serving, shutdownTimeout)
		defer cancel()
		server.Shutdown(grace) // Close ends any request that outlasts it
		stop(nil)
	})
	go func() {
		if err := server.Serve(listener); err != http.ErrServerClosed {
			stop(err)
		}
	}()
	if beside(serving); ctx.Err() == nil {
		return context.Cause(serving)
	}
	return nil
}
