// Package demo runs a small web shop that logs through the handler, and gives it
// a past: calm but for an outage and a burst, until a deploy cuts one replica off from its database.
package demo

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

const (
	webName = "demo-web"
	payName = "demo-pay"

	pace         = time.Second // between requests
	orderEvery   = 3           // of the requests; the others are for an item
	flushTimeout = 3 * time.Second
	historyHours = 48

	// The burst is the last requests of Start. It ends on a payment that
	// the broken replica fails.
	burst     = 15
	lastOrder = 197_400
)

// Names returns the names that the demo logs under. It writes no other name's keys.
func Names() []string { return []string{webName, payName} }

// A Demo is the shop, its HTTP server and its one customer.
type Demo struct {
	shop
	handlers [len(processes)]*redislog.Handler
	server   http.Server
	client   http.Client
	last     int // the number of the last request
}

// New returns a closed shop that logs to client. Its keys last as long as its past.
func New(client redis.UniversalClient, prefix string) *Demo {
	d := &Demo{client: http.Client{Transport: new(http.Transport)}, last: lastOrder - burst}
	for i, p := range processes {
		d.handlers[i] = redislog.NewHandler(client, redislog.WithPrefix(prefix), redislog.WithName(p.name), redislog.WithOrigin(p.origin),
			redislog.WithRetention(historyHours*time.Hour), redislog.WithFallback(nil),
			redislog.WithBuffering(100*time.Millisecond), redislog.WithWaitLevel(redislog.LevelCritical))
		d.loggers[i] = slog.New(backdated{d.handlers[i], &d.shop})
	}
	return d
}

// Start opens the shop on a loopback port, and returns when its past and its first requests are in Redis.
func (d *Demo) Start(ctx context.Context) error {
	if err := d.replay(ctx, time.Now(), historyHours); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.server = http.Server{Addr: listener.Addr().String(), Handler: d.routes(), ReadHeaderTimeout: flushTimeout}
	go d.server.Serve(listener)
	for d.last < lastOrder {
		// Replicas share their lists, so one that lagged would put older lines after this request's.
		if err := d.flush(ctx); err != nil {
			return err
		}
		if err := d.visit(ctx); err != nil {
			return err
		}
	}
	return d.flush(ctx)
}

// replay logs what the shop would have from the start of the hour so many hours before now.
func (d *Demo) replay(ctx context.Context, now time.Time, hours int) error {
	d.start, d.past = now, now.Truncate(time.Hour).Add(time.Duration(-hours)*time.Hour)
	for end := now.Add(-burst * pace); d.past.Before(end); d.past = d.past.Add(pace) {
		// Redis counts only the two newest hours, so no process may lag behind the others.
		if d.past.Equal(d.past.Truncate(time.Hour)) {
			if err := d.flush(ctx); err != nil {
				return err
			}
		}
		if n := d.last - int(end.Sub(d.past)/pace); n%orderEvery == 0 {
			d.order(ctx, n)
		} else {
			d.item(ctx, n)
		}
	}
	d.past = time.Time{}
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

// backdated gives records the time of a shop's clock.
type backdated struct {
	slog.Handler
	shop *shop
}

func (b backdated) Handle(ctx context.Context, r slog.Record) error {
	r.Time = b.shop.now()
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
	method, path := http.MethodGet, "/items/"
	if d.last++; d.last%orderEvery == 0 {
		method, path = http.MethodPost, "/orders/"
	}
	r, err := http.NewRequestWithContext(ctx, method, "http://"+d.server.Addr+path+strconv.Itoa(d.last), nil)
	if err != nil {
		return err
	}
	response, err := d.client.Do(r)
	if err != nil {
		return err
	}
	return response.Body.Close()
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
