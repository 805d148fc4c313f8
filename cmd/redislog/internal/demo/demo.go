// Package demo runs a small web shop that logs through the handler, and gives it
// a past: calm but for an outage and a burst, until a deploy cuts one replica off from its database.
package demo

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

const (
	webName = "demo-web"
	payName = "demo-pay"

	pace         = time.Second // between requests
	flushTimeout = 3 * time.Second
	historyHours = 48

	// The burst is the last requests of Start. It ends on a payment that
	// the broken replica fails.
	burst     = 15
	lastOrder = 197_400
)

// Names returns the names that the demo logs under. It writes no other name's keys.
func Names() []string { return []string{webName, payName} }

// A Demo is a running shop.
type Demo struct {
	handlers [len(processes)]*redislog.Handler
	server   *http.Server
	url      string
	client   http.Client
	last     int // the number of the last request
}

// Start opens the shop on a loopback port, and returns when its past and its
// first requests are in Redis. Its keys last as long as its past.
func Start(ctx context.Context, client redis.UniversalClient, prefix string) (*Demo, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d, start := newDemo(client, prefix), time.Now()
	d.url = "http://" + listener.Addr().String()
	live := shop{elapsed: func() time.Duration { return time.Since(start) }}
	for i, h := range d.handlers {
		live.loggers[i] = slog.New(h)
	}
	err = d.seed(ctx, start, historyHours)

	d.server = &http.Server{Handler: live.routes(), ReadHeaderTimeout: flushTimeout}
	go d.server.Serve(listener)
	for err == nil && d.last < lastOrder {
		err = d.visit(ctx)
	}
	if err == nil {
		err = d.flush(ctx)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func newDemo(client redis.UniversalClient, prefix string) *Demo {
	d := &Demo{client: http.Client{Transport: new(http.Transport)}, last: lastOrder - burst}
	for i, p := range processes {
		d.handlers[i] = redislog.NewHandler(client, redislog.WithPrefix(prefix), redislog.WithName(p.name), redislog.WithOrigin(p.origin),
			redislog.WithRetention(historyHours*time.Hour), redislog.WithFallback(nil),
			redislog.WithBuffering(100*time.Millisecond), redislog.WithWaitLevel(redislog.LevelCritical))
	}
	return d
}

// seed logs what the shop would have from the start of the hour so many hours ago.
func (d *Demo) seed(ctx context.Context, now time.Time, hours int) error {
	at, end := now.Truncate(time.Hour).Add(time.Duration(-hours)*time.Hour), now.Add(-burst*pace)
	past := shop{elapsed: func() time.Duration { return at.Sub(now) }}
	for i, h := range d.handlers {
		past.loggers[i] = slog.New(backdated{h, &at})
	}
	for ; at.Before(end); at = at.Add(pace) {
		// Redis counts only the two newest hours, so no process may lag behind the others.
		if at.Equal(at.Truncate(time.Hour)) {
			if err := d.flush(ctx); err != nil {
				return err
			}
		}
		if n := d.last - int(end.Sub(at)/pace); n%orderEvery == 0 {
			past.order(ctx, n)
		} else {
			past.item(ctx, n)
		}
	}
	return nil
}

func (d *Demo) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	for _, h := range d.handlers {
		if err := h.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// backdated is a handler for records of the past.
type backdated struct {
	slog.Handler
	at *time.Time
}

func (b backdated) Handle(ctx context.Context, r slog.Record) error {
	r.Time = *b.at
	return b.Handler.Handle(ctx, r)
}

// Run keeps requests coming until ctx ends.
func (d *Demo) Run(ctx context.Context) {
	for tick := time.Tick(pace); ; {
		select {
		case <-tick:
			d.visit(ctx) // a failure only leaves a gap in the traffic
		case <-ctx.Done():
			return
		}
	}
}

func (d *Demo) visit(ctx context.Context) error {
	d.last++
	method, path := request(d.last)
	r, err := http.NewRequestWithContext(ctx, method, d.url+path, nil)
	if err != nil {
		return err
	}
	response, err := d.client.Do(r)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return errors.Join(err, response.Body.Close())
}

// Close shuts the shop. It gives a failing Redis little time, since nothing of value is lost.
func (d *Demo) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), pace/2)
	defer cancel()
	d.client.CloseIdleConnections()
	d.server.Close()
	for _, h := range d.handlers {
		h.Close(ctx)
	}
}
