package redislog_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/test/benchkit"
	"github.com/redislog/redislog/internal/test/redistest"
)

// sink is a handler that sends each record's JSON line by itself, as the
// alternatives to this package do.
type sink struct {
	benchkit.Nothing
	b    *testing.B
	send func(ctx context.Context, message, line string) error
}

func (s sink) Handle(ctx context.Context, r slog.Record) error {
	if err := s.send(ctx, r.Message, string(line.Plain.Append(nil, &r))); err != nil {
		s.b.Error(err)
	}
	return nil
}

// book is the algorithm of Redis in Action, section 5.1, within one hour.
func book(b *testing.B, client redis.UniversalClient) slog.Handler {
	const common, recent = "common:{book}:info", "recent:{book}:info"
	return sink{b: b, send: func(ctx context.Context, message, line string) error {
		return client.Watch(ctx, func(tx *redis.Tx) error {
			if err := tx.Get(ctx, common+":start").Err(); err != nil && !errors.Is(err, redis.Nil) {
				return err
			}
			_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error {
				p.ZIncrBy(ctx, common, 1, message)
				p.LPush(ctx, recent, line)
				p.LTrim(ctx, recent, 0, 99)
				return nil
			})
			return err
		}, common+":start")
	}}
}

func rpush(b *testing.B, client redis.UniversalClient) slog.Handler {
	return sink{b: b, send: func(ctx context.Context, _, line string) error { return client.RPush(ctx, "log", line).Err() }}
}

// bare sends the commands of a handler's lone write on the caller's goroutine, with
// no timeout and no bookkeeping: the most that a faster handler could gain.
func bare(b *testing.B, client redis.UniversalClient) slog.Handler {
	var write []redis.Cmder
	recorder := benchkit.Server(b)
	recorder.AddHook(redistest.AroundWrite(func(cmds []redis.Cmder, send func() error) error {
		write = slices.Clone(cmds)
		return send()
	}))
	logger := slog.New(benchHandler(b, recorder, redislog.WithPrefix("{bare}")))
	for i := range 2 {
		benchkit.Standard(logger, i)
	}
	marker := write[1].Args()[1].(string)
	write[0].Args()[1] = marker // which is deleted, so that the transaction commits each time

	return sink{b: b, send: func(ctx context.Context, _, _ string) error {
		node, err := goredis.ShardOf(ctx, client, marker)
		if err != nil {
			return err
		}
		pipe := client.Pipeline()
		if node != nil {
			pipe = node.Pipeline()
		}
		for _, cmd := range write {
			pipe.Do(ctx, cmd.Args()...)
		}
		_, err = pipe.Exec(ctx)
		return err
	}}
}

// inTurns times the handlers in short turns, so that a noisy machine slows all
// alike, and reports each one's median turn as the time of a record.
func inTurns(b *testing.B, handlers map[string]slog.Handler, call benchkit.Call, goroutines, each int, pause time.Duration) {
	turns := map[string][]time.Duration{}
	names := slices.Collect(maps.Keys(handlers))
	for b.Loop() {
		// A turn is slowed by what the one before has left behind.
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			h := handlers[name]
			logger := slog.New(h)
			var paused time.Duration
			took := redistest.Timed(func() {
				var wg sync.WaitGroup
				for range goroutines {
					wg.Go(func() {
						for i := range each {
							if pause > 0 {
								paused += redistest.Timed(func() { time.Sleep(pause) })
							}
							call(logger, i)
						}
					})
				}
				wg.Wait()
				if h, ok := h.(*redislog.Handler); ok {
					flush(b, h)
				}
			})
			turns[name] = append(turns[name], took-paused)
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, times := range turns {
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2])/float64(goroutines*each), name+"-ns")
	}
}

// refuse is a fallback for benchmarks, in which every line must go to Redis.
type refuse struct{ *testing.B }

func (r refuse) Write(line []byte) (int, error) {
	r.Errorf("on the fallback: %s", line)
	return len(line), nil
}

func benchHandler(b *testing.B, client redis.UniversalClient, opts ...redislog.Option) slog.Handler {
	return newHandler(b, client, append(opts, redislog.WithFallback(refuse{b}))...)
}

// compare times the handler beside the other ways to log to Redis.
func compare(b *testing.B, client redis.UniversalClient) {
	for _, pace := range []struct {
		name             string
		level            slog.Level
		goroutines, each int
		pause            time.Duration
	}{
		{"back-to-back", slog.LevelInfo, 1, 500, 0},
		{"errors", slog.LevelError, 1, 500, 0},
		{"every-3ms", slog.LevelInfo, 1, 10, 3 * time.Millisecond},
		{"every-150ms", slog.LevelInfo, 1, 1, 150 * time.Millisecond},
		{"64-goroutines", slog.LevelInfo, 64, 100, 0},
	} {
		b.Run(pace.name, func(b *testing.B) {
			handlers := map[string]slog.Handler{"book": book(b, client), "rpush": rpush(b, client), "default": benchHandler(b, client)}
			if pace.goroutines == 1 && pace.level == slog.LevelInfo {
				handlers["bare"] = bare(b, client)
			}
			inTurns(b, handlers, benchkit.Five(pace.level, benchkit.Same), pace.goroutines, pace.each, pace.pause)
		})
	}
}

func BenchmarkLoopback(b *testing.B) { compare(b, benchkit.Server(b)) }

func proxied(b *testing.B, delay time.Duration) (*redistest.Proxy, *redis.Client) {
	proxy := redistest.NewProxy(b, benchkit.Server(b).Options().Addr)
	proxy.SetDelay(delay)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr})
	b.Cleanup(func() { client.Close() })
	return proxy, client
}

func BenchmarkOneMillisecondAway(b *testing.B) {
	_, client := proxied(b, time.Millisecond)
	compare(b, client)
}

func BenchmarkClusterOneMillisecondAway(b *testing.B) {
	cluster, proxies := redistest.StartCluster(b, 3, 0), map[string]*redistest.Proxy{}
	for _, addr := range cluster.Addrs() {
		proxies[addr] = redistest.NewProxy(b, addr)
		proxies[addr].SetDelay(time.Millisecond)
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, proxies[addr].Addr)
	}})
	b.Cleanup(func() { client.Close() })
	compare(b, client)
}

// BenchmarkLoad counts what Redis is sent, the check of the counts included.
func BenchmarkLoad(b *testing.B) {
	for name, mode := range bothModes {
		b.Run(name, func(b *testing.B) {
			proxy, client := proxied(b, 0)
			proxy.Record()
			benchkit.Redislog(b, client, 1, benchkit.Standard, mode)
			b.ReportMetric(float64(proxy.RoundTrips())/float64(b.N), "trips/op")
			b.ReportMetric(float64(len(proxy.Commands()))/float64(b.N), "commands/op")
		})
	}
}

func bothModes(yield func(string, redislog.Option) bool) {
	_ = yield("default", nil) && yield("buffered", benchkit.Buffered)
}

func BenchmarkDisabled(b *testing.B) {
	call := benchkit.Five(slog.LevelDebug, benchkit.Same)
	b.Run("json", func(b *testing.B) { benchkit.Run(b, slog.NewJSONHandler(io.Discard, nil), 1, call) })
	b.Run("redislog", func(b *testing.B) { benchkit.Run(b, redislog.NewHandler(nil), 1, call) })
	b.Run("info", func(b *testing.B) { // which might be log.Fatal
		benchkit.Run(b, redislog.NewHandler(nil, redislog.WithLevel(slog.LevelWarn)), 1, benchkit.Standard)
	})
}

func BenchmarkLatency(b *testing.B) {
	for name, mode := range bothModes {
		for _, goroutines := range []int{1, 64} {
			b.Run(fmt.Sprintf("goroutines=%d/%s", goroutines, name), func(b *testing.B) {
				took := make([]time.Duration, b.N)
				benchkit.Redislog(b, benchkit.Server(b), goroutines, func(logger *slog.Logger, i int) {
					start := time.Now()
					benchkit.Standard(logger, i)
					took[i] = time.Since(start)
				}, mode)
				slices.Sort(took)
				b.ReportMetric(float64(took[b.N/2]), "p50-ns")
				b.ReportMetric(float64(took[b.N*99/100]), "p99-ns")
			})
		}
	}
}

// A shape is one way that programs log.
type shape struct {
	call benchkit.Call
	json slog.HandlerOptions
	opt  redislog.Option
	each int // records in a turn
}

// run times a shape on a handler that does nothing, on JSONHandler, and buffered.
func (s shape) run(b *testing.B) {
	inTurns(b, map[string]slog.Handler{
		"nothing":  benchkit.Nothing{},
		"json":     slog.NewJSONHandler(io.Discard, &s.json),
		"buffered": benchHandler(b, benchkit.Server(b), benchkit.Buffered, s.opt),
	}, s.call, 1, cmp.Or(s.each, 100_000), 0)
}

// derived returns a call on what derive makes of the logger, once.
func derived[T any](derive func(*slog.Logger) T, call func(T, int)) benchkit.Call {
	var from *slog.Logger
	var made T
	return func(logger *slog.Logger, i int) {
		if logger != from {
			from, made = logger, derive(logger)
		}
		call(made, i)
	}
}

func withAttrs(attrs ...slog.Attr) benchkit.Call {
	return func(logger *slog.Logger, _ int) {
		logger.LogAttrs(context.Background(), slog.LevelInfo, "request failed", attrs...)
	}
}

// everyDistinct returns a call whose messages do not repeat before any set has long forgotten them.
var everyDistinct = sync.OnceValue(func() benchkit.Call {
	all := make([]string, 1<<20)
	for i := range all {
		all[i] = "order " + strconv.Itoa(i) + " failed"
	}
	return benchkit.Five(slog.LevelInfo, func(i int) string { return all[i%len(all)] })
})

func BenchmarkShape(b *testing.B) {
	var twenty []slog.Attr
	for i := range 10 {
		twenty = append(twenty, slog.Int(fmt.Sprint("n", i), i), slog.String(fmt.Sprint("s", i), "some text"))
	}
	type order struct {
		ID    int
		Items []string
	}
	redact := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "path" {
			a.Value = slog.StringValue("hidden")
		}
		return a
	}

	b.Run("attrs=0", shape{call: withAttrs()}.run)
	b.Run("attrs=5", shape{call: benchkit.Standard}.run)
	b.Run("warning", shape{call: benchkit.Five(slog.LevelWarn, benchkit.Same)}.run)
	b.Run("attrs=20", shape{call: withAttrs(twenty...)}.run)
	b.Run("with", shape{call: derived(func(l *slog.Logger) *slog.Logger {
		return l.With("host", "web-1", "region", "eu").WithGroup("req")
	}, benchkit.Standard)}.run)
	b.Run("group", shape{call: withAttrs(slog.GroupAttrs("req", twenty[:5]...))}.run)
	b.Run("struct", shape{call: withAttrs(slog.Any("order", order{7, []string{"tea", "cup"}}))}.run)
	b.Run("map", shape{call: withAttrs(slog.Any("stock", map[string]int{"tea": 1, "cup": 2}))}.run)
	b.Run("large", shape{call: withAttrs(slog.String("body", strings.Repeat("x", 64<<10))), each: 2000}.run)
	b.Run("source", shape{call: benchkit.Standard, json: slog.HandlerOptions{AddSource: true}, opt: redislog.WithSource()}.run)
	b.Run("replace", shape{call: benchkit.Standard, json: slog.HandlerOptions{ReplaceAttr: redact}, opt: redislog.WithReplaceAttr(redact)}.run)
	b.Run("printf", shape{call: derived(func(l *slog.Logger) *log.Logger {
		return slog.NewLogLogger(l.Handler(), slog.LevelInfo)
	}, func(l *log.Logger, _ int) { l.Printf("cache %s is cold", "users") })}.run)
	b.Run("distinct", shape{call: everyDistinct()}.run)
	b.Run("masked", shape{call: everyDistinct(), opt: redislog.WithGroupBy(redislog.MaskVariables)}.run)
}

func BenchmarkStorm(b *testing.B) {
	for name, mode := range bothModes {
		b.Run("errors/"+name, func(b *testing.B) {
			benchkit.Redislog(b, benchkit.Server(b), 64, benchkit.Five(slog.LevelError, benchkit.Same), mode)
		})
		b.Run("distinct/"+name, func(b *testing.B) {
			client := benchkit.Server(b)
			benchkit.Redislog(b, client, 64, everyDistinct(), mode)
			b.ReportMetric(float64(len(client.SlowLogGet(b.Context(), -1).Val())), "slowlog-entries")
		})
	}
}
