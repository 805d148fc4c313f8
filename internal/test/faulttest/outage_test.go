package faulttest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// An outage is a way for Redis to be out of reach.
type outage struct {
	cause      string // in the notice
	atStart    bool   // it begins before the first record
	losesData  bool
	proxied    bool
	begin, end func(*redistest.Server, *redistest.Proxy)
}

func kill(s *redistest.Server, _ *redistest.Proxy)    { s.Kill() }
func restart(s *redistest.Server, _ *redistest.Proxy) { s.Restart() }

var outages = map[string]outage{
	"absent": {cause: "refused", atStart: true, begin: kill, end: restart},
	"killed": {cause: "refused", losesData: true, begin: kill, end: restart},
	"frozen": {
		cause: "timeout",
		begin: func(s *redistest.Server, _ *redistest.Proxy) { s.Freeze() },
		end:   func(s *redistest.Server, _ *redistest.Proxy) { s.Thaw() },
	},
	"slow": {
		cause: "timeout", proxied: true,
		begin: func(_ *redistest.Server, p *redistest.Proxy) { p.SetDelay(2 * timeout) },
		end:   func(_ *redistest.Server, p *redistest.Proxy) { p.SetDelay(0) },
	},
	"silent": {
		cause: "timeout", atStart: true, proxied: true,
		begin: func(_ *redistest.Server, p *redistest.Proxy) { p.SetSilent(true) },
		end:   func(_ *redistest.Server, p *redistest.Proxy) { p.SetSilent(false) },
	},
}

// start returns an app whose Redis has just gone out of reach.
func (o outage) start(t *testing.T, opts ...redislog.Option) (a *app, server *redistest.Server, end func()) {
	server = redistest.Start(t)
	proxy, client := viaProxy(t, server)
	if !o.proxied {
		client = server.Client()
	}
	a = newApp(t, client, opts...)
	if !o.atStart {
		a.warmUp()
	}
	o.begin(server, proxy)
	return a, server, func() { o.end(server, proxy) }
}

func TestOutageCostsOneTimeoutAndLosesNothing(t *testing.T) {
	t.Parallel()
	for name, o := range outages {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			if o.proxied {
				redistest.Long(t)
			}
			a, server, end := o.start(t, mode)
			var ids []int
			checkBounded(t, "the first calls", func() { ids = a.logMany(4, earlier, levels...) })
			diverted, _ := a.diverted()
			check(t, "records on the fallback when an Error call returns", ids, diverted, anyOrder)

			checkBounded(t, "900 more calls", func() {
				ids = append(ids, a.logMany(300, earlier, levels...)...)
				ids = append(ids, a.logMany(550, later, levels...)...)
				ids = append(ids, a.logMany(50, earlier, levels...)...)
			})
			a.checkCause(o.cause)
			check(t, "records pending", uint64(len(ids)), a.Stats().Pending)

			end()
			a.checkRecovery(ids)
			first := 1
			if o.losesData {
				first = ids[0]
			}
			a.checkStored(server.Client(), first)
		})
	}
}

func TestDefaultTimeoutReleasesEveryWaitingCall(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"absent", "silent"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, _, _ := outages[name].start(t, redislog.WithTimeout(250*time.Millisecond))
			ids := make([]int, 64)
			checkBounded(t, "64 calls at once", func() {
				var calls sync.WaitGroup
				for i := range ids {
					calls.Go(func() { ids[i] = a.log(levels[i%len(levels)], later) })
				}
				calls.Wait()
			})
			diverted, _ := a.diverted()
			check(t, "records on the fallback", ids, diverted, anyOrder)
			a.checkCause(outages[name].cause)
		})
	}
}

func TestBufferedLinesReachTheFallbackWithNoFurtherCall(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	a, _, _ := outages["frozen"].start(t, redislog.WithBuffering(20*time.Millisecond))
	ids := a.logMany(50, later, slog.LevelInfo)
	a.checkCause("timeout")
	diverted, _ := a.diverted()
	check(t, "records on the fallback", ids, diverted)
}

func TestPrintfCallsDoNotQueueBehindADistantRedis(t *testing.T) {
	t.Parallel()
	inBothModes(t, "", func(t *testing.T, mode redislog.Option) {
		const goroutines, each = 40, 25 // 50 s, if every call took a round trip
		server := redistest.Start(t)
		proxy, client := viaProxy(t, server)
		a := newApp(t, client, mode, redislog.WithTimeout(250*time.Millisecond), redislog.WithRecentLimit(1000))
		a.log(slog.LevelError, later)
		a.flush()
		proxy.SetDelay(50 * time.Millisecond)

		logger := slog.NewLogLogger(a, slog.LevelInfo)
		checkBounded(t, "1,000 Printf calls", func() {
			var calls sync.WaitGroup
			for range goroutines {
				calls.Go(func() {
					for range each {
						logger.Printf("served %s", "a request")
					}
				})
			}
			calls.Wait()
		})
		a.awaitBacklog()
		s := read(server.Client(), slog.LevelInfo)
		check(t, "lines and counts", []int{goroutines * each, goroutines * each}, []int{len(s.Newest), s.total()})
	})
}

func TestFlushAndCloseKeepTheirDeadline(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	for name, o := range outages {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			a, _, _ := o.start(t, mode)
			ids := a.logMany(3, later, slog.LevelInfo)
			giveUp := func(what string, call func(context.Context) error) {
				ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
				defer cancel()
				var err error
				checkBounded(t, what, func() { err = call(ctx) })
				checkMentions(t, what+"'s error", fmt.Sprint(err), "unwritten records: 3")
				check(t, what+"'s error is the context's", true, errors.Is(err, context.DeadlineExceeded))
			}
			giveUp("Flush", a.Flush)
			check(t, "records pending after Flush", 3, a.Stats().Pending)
			giveUp("Close", a.Close)

			ids = append(ids, a.log(slog.LevelError, later))
			diverted, _ := a.diverted()
			check(t, "records on the fallback", ids, diverted)
			check(t, "records dropped", 4, a.Stats().Dropped)
		})
	}
}

// These faults are answered at once, so only the handler can space its retries.
func TestRetriesBackOffHoweverMuchIsLogged(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	for _, fault := range []string{"config set maxmemory 1", "hset recent:app:error owner other"} {
		inBothModes(t, fault, func(t *testing.T, mode redislog.Option) {
			server := redistest.Start(t)
			do(server.Client(), fault)
			client, sent := server.Client(), new(atomic.Int64)
			client.AddHook(redistest.Before(func([]redis.Cmder) error { sent.Add(1); return nil }))
			a := newApp(t, client, mode)
			a.log(slog.LevelError, later)

			sent.Store(0)
			took := redistest.Timed(func() {
				for range 1000 {
					a.log(slog.LevelError, later)
					time.Sleep(time.Millisecond)
				}
			})
			t.Logf("%d round trips in %v", sent.Load(), took)
			if perSecond := float64(sent.Load()) / took.Seconds(); perSecond > 50 {
				t.Errorf("%.0f round trips a second, want a few", perSecond)
			}
		})
	}
}

func TestClosedClientEndsTheRetries(t *testing.T) {
	t.Parallel()
	inBothModes(t, "", func(t *testing.T, mode redislog.Option) {
		client := redistest.Start(t).Client()
		a := newApp(t, client, mode)
		a.log(slog.LevelError, later)
		client.Close()

		var ids []int
		checkBounded(t, "100 calls", func() { ids = a.logMany(100, later, levels...) })
		a.checkCause("closed")
		a.awaitBacklog()
		check(t, "Stats", redislog.Stats{Accepted: 101, Written: 1, Dropped: 100}, a.Stats())
		diverted, notices := a.diverted()
		check(t, "records on the fallback", ids, diverted, anyOrder)
		check(t, "notices", 1, len(notices))
		if err := a.Flush(t.Context()); !errors.Is(err, redis.ErrClosed) {
			t.Errorf("Flush returned %v, want %v", err, redis.ErrClosed)
		}
	})
}

func TestWritingGoesOnAfterAFlushThatOverlapsAWrite(t *testing.T) {
	t.Parallel()
	inBothModes(t, "", func(t *testing.T, mode redislog.Option) {
		server := redistest.Start(t)
		occupyIndex(server.Client())
		proxy, client := viaProxy(t, server)
		a := newApp(t, client, mode)
		beforeNextExec(proxy, redistest.None, func() {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			a.Flush(ctx) // the write cannot end before this does
		})
		a.log(slog.LevelError, later)

		time.Sleep(100 * time.Millisecond) // nothing shows that the handler has gone idle
		a.log(slog.LevelError, later)
		check(t, "Stats", redislog.Stats{Accepted: 2, Written: 2}, a.Stats())
	})
}
