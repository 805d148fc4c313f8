package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/redislog/redislog/viewer"
)

const (
	defaultListen   = "127.0.0.1:8379"
	shutdownTimeout = 2 * time.Second
)

var serveCommand = command{
	name:    "serve",
	summary: "serve a live page of all this",
	details: `Serves a live, read-only page. It has no authentication, so by default it listens on
loopback, where it answers only to localhost and loopback addresses.`,
	examples: []string{
		"redislog serve",
		"redislog serve --listen 127.0.0.1:9000 --url rediss://redis.example.com",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		var from server
		from.define(flags, urlUsage)
		listen := listenFlag(flags)
		return func(ctx context.Context) error {
			return c.use(ctx, from, func(s source) error { return c.serve(ctx, s, *listen) })
		}
	},
}

func listenFlag(flags *flag.FlagSet) *string {
	addr := defaultListen
	// An empty address would mean every interface.
	textFlag(flags, "listen", "the `HOST:PORT` to serve on (default "+defaultListen+")", func(text string) { addr = text })
	return &addr
}

// serve serves the viewer until ctx ends.
func (c *console) serve(ctx context.Context, s source, addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w (see --listen)", err)
	}
	handler := viewer.New(s.reader)
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = onlyLocalHosts(handler)
	} else {
		c.note("warning: the page has no authentication, so anyone who can reach %s can read the logs", listener.Addr())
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

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	server.Shutdown(ctx) // Close ends any request that outlasts it
	return nil
}

// onlyLocalHosts refuses DNS rebinding, by which any site could have a browser
// read a loopback server under the site's own name.
func onlyLocalHosts(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
			http.Error(w, "redislog: this server answers only to localhost and loopback addresses", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
