package tenanttest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// warmUp leaves a handler with its connections made and its name listed.
func warmUp(t *testing.T, h *redislog.Handler, client redis.UniversalClient) {
	for range 2 {
		slog.New(h).Info("hello")
		slog.New(h).Error("failed", "err", "refused")
	}
	redistest.Eventually(t, "the name to be listed", func() bool { return len(scores(client, "rlog:names")) > 0 })
}

func TestAWriteIsOneRoundTripAtAnyPace(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (string, func(addr string) redis.UniversalClient){
		"server": func(t *testing.T) (string, func(string) redis.UniversalClient) {
			return redistest.Start(t).Addr, func(addr string) redis.UniversalClient { return redis.NewClient(&redis.Options{Addr: addr}) }
		},
		"wrapped server": func(t *testing.T) (string, func(string) redis.UniversalClient) {
			return redistest.Start(t).Addr, func(addr string) redis.UniversalClient { return wrapped{redis.NewClient(&redis.Options{Addr: addr})} }
		},
		"ring": func(t *testing.T) (string, func(string) redis.UniversalClient) {
			return redistest.Start(t).Addr, func(addr string) redis.UniversalClient {
				return redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": addr}, HeartbeatFrequency: time.Hour})
			}
		},
		"cluster": func(t *testing.T) (string, func(string) redis.UniversalClient) {
			return redistest.StartCluster(t, 1, 0).Addrs()[0], func(addr string) redis.UniversalClient {
				return redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}, Dialer: func(ctx context.Context, network, _ string) (net.Conn, error) {
					return new(net.Dialer).DialContext(ctx, network, addr)
				}})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addr, dial := start(t)
			proxy := redistest.NewProxy(t, addr)
			client := dial(proxy.Addr)
			defer client.Close()
			redistest.ThisHour()
			h := waiting.handler(t, client)
			warmUp(t, h, client)

			for _, pause := range []time.Duration{0, 0, 5 * time.Millisecond, 150 * time.Millisecond} {
				before := proxy.RoundTrips()
				time.Sleep(pause)
				slog.New(h).Error(fmt.Sprint("new message ", before), "err", errors.New("a new cause"))
				check(t, fmt.Sprint("round trips after ", pause), 1, proxy.RoundTrips()-before)
			}
		})
	}
}

func TestFirstWriteAndRotationAreTwoRoundTrips(t *testing.T) {
	t.Parallel()
	now, client := redistest.ThisHour(), redistest.Start(t).Client()
	var trips []string
	client.AddHook(redistest.Before(func(cmds []redis.Cmder) error {
		if text := fmt.Sprint(cmds); strings.Contains(text, ":app:") {
			trips = append(trips, cmds[0].Name())
		}
		return nil
	}))
	h := waiting.handler(t, client)
	logAt(h, now.Add(-time.Hour), "first")
	logAt(h, now, "rotates")
	// The hook sees each WATCH twice: alone, when it is only noted, and in its pipeline.
	check(t, "pipelines", []string{"watch", "watch", "multi", "watch", "watch", "multi"}, trips)
}

func TestDetailsAddThreeCommands(t *testing.T) {
	t.Parallel()
	redistest.ThisHour()
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	client := connect(t, redis.Options{Addr: proxy.Addr})
	h := waiting.handler(t, client)
	warmUp(t, h, client)
	proxy.Record()
	slog.New(h).Error("failed", "err", "a new cause")
	var ofDetails []string
	for _, args := range proxy.Commands() {
		if len(args) > 1 && strings.HasSuffix(args[1], ":d") {
			ofDetails = append(ofDetails, args[0])
		}
	}
	check(t, "commands", []string{"rpush", "ltrim", "expire"}, ofDetails)
}

func TestCloseRemovesTheMarker(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	markers := func() int { return len(redistest.Must(client.Keys(t.Context(), "rlog:app:w:*").Result())) }
	h := waiting.handler(t, client)
	warmUp(t, h, client)
	check(t, "markers", 1, markers())
	check(t, "Close", nil, h.Close(t.Context()))
	check(t, "markers after Close", 0, markers())
}

func TestWritersTakeTurnsToPrune(t *testing.T) {
	t.Parallel()
	const writers, each = 40, 165
	server := redistest.Start(t)
	fill(t, server.Client(), maxElements)
	var reads atomic.Int64
	spread(writers, writers, func(w int) {
		client := server.Client()
		client.AddHook(redistest.Before(func(cmds []redis.Cmder) error {
			if cmds[0].Name() == "zrevrange" {
				reads.Add(1)
			}
			return nil
		}))
		h := waiting.handler(t, client)
		for i := range each {
			logAt(h, time.Now(), numbered("once", w*each+i))
		}
	})
	const needed = writers * each / 200
	if t.Logf("%d whole-set reads, where %d would do", reads.Load(), needed); reads.Load() == 0 || reads.Load() > 3*needed {
		t.Error("want at most three times as many")
	}
}

// A breaker is a redis.Limiter that lets so many more commands or pipelines through.
type breaker struct{ atomic.Int64 }

func (b *breaker) ReportResult(error) {}

func (b *breaker) Allow() error {
	if b.Add(-1) < 0 {
		return errors.New("the breaker is open")
	}
	return nil
}

func TestNoWatchIsLeftWhereverAWriteIsCutOff(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	admin := server.Client()
	redistest.Must(admin.Set(t.Context(), "rlog:names", "", 0).Result()) // so that the index takes few turns
	for _, byHook := range []bool{false, true} {
		for allowed := range int64(10) {
			var b breaker
			b.Store(1 << 30)
			options := redis.Options{Addr: server.Addr, PoolSize: 1, PipelinePoolSize: -1}
			if !byHook {
				options.Limiter = &b
			}
			client := connect(t, options)
			if byHook {
				client.AddHook(redistest.Before(func(cmds []redis.Cmder) error {
					if slices.Contains([]string{"hello", "client"}, cmds[0].Name()) {
						return nil
					}
					return b.Allow()
				}))
			}
			check(t, "Ping", nil, client.Ping(t.Context()).Err())

			h := buffered.handler(t, client, redislog.WithBuffering(time.Hour))
			b.Store(allowed)
			redistest.Eventually(t, "a refusal", func() bool {
				logAt(h, time.Now(), "hello")
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				defer cancel()
				h.Flush(ctx)
				return b.Load() < -1
			})
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			h.Close(cancelled)
			b.Store(1 << 30)
			check(t, fmt.Sprint("the application's transaction, cut off after ", allowed), nil,
				increment(t.Context(), client, func() { touchLogKeys(t.Context(), admin) }))
		}
	}
}
