// Package benchkit is what the benchmarks at the root share with those of the peer loggers.
package benchkit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// Buffered is the buffering that the benchmarks measure.
var Buffered = redislog.WithBuffering(100 * time.Millisecond)

var sayWhich sync.Once

// Server starts a real server if there is one, or else miniredis, and says which.
func Server(b *testing.B) *redis.Client {
	if !redistest.Available() {
		sayWhich.Do(func() { fmt.Println("server: miniredis (no redis-server found; network figures are not Redis's)") })
		_, client := redistest.Mini(b)
		return client
	}
	sayWhich.Do(func() { fmt.Println("server: redis-server") })
	return redistest.Start(b).Client()
}

// A Call logs the ith record of a benchmark.
type Call func(logger *slog.Logger, i int)

var errTimeout = errors.New("upstream timed out")

// Five returns a call with five attributes, one of them an error.
func Five(level slog.Level, message func(i int) string) Call {
	return func(logger *slog.Logger, i int) {
		logger.LogAttrs(context.Background(), level, message(i), slog.String("method", "GET"), slog.String("path", "/api/orders"),
			slog.Int("attempt", i), slog.Duration("took", 1500*time.Microsecond), slog.Any("err", errTimeout))
	}
}

// Same is the message of a call that repeats itself.
func Same(int) string { return "request failed" }

// Standard is the call that the speed targets are stated for.
var Standard = Five(slog.LevelInfo, Same)

// Run times b.N calls spread over goroutines.
func Run(b *testing.B, h slog.Handler, goroutines int, call Call) {
	logger := slog.New(h)
	b.ReportAllocs()
	b.ResetTimer()
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			for i, n := g, b.N; i < n; i += goroutines {
				call(logger, i)
			}
		})
	}
	wg.Wait()
}

// Redislog is Run on a new handler, with the final Flush timed too. It fails
// unless Redis has counted every record, and none went to the fallback.
func Redislog(b *testing.B, client redis.UniversalClient, goroutines int, call Call, opts ...redislog.Option) {
	ctx, reader := b.Context(), redislog.NewReader(client)
	name := fmt.Sprint("bench", time.Now().UnixNano()%1e6)
	var fallback redistest.Buffer
	h := redislog.NewHandler(client, append(opts, redislog.WithName(name), redislog.WithFallback(&fallback))...)
	defer h.Close(ctx)

	Run(b, h, goroutines, call)
	if err := h.Flush(ctx); err != nil {
		b.Fatal(err)
	}
	b.StopTimer()

	ranking, err := reader.Common(ctx, redislog.Query{Names: []string{name}, Limit: 1000})
	if err != nil {
		b.Fatal(err)
	}
	counted, exact := int64(0), ranking.More == 0
	for _, m := range ranking.Messages {
		counted, exact = counted+m.Count+m.Previous, exact && !m.LowerBound
	}
	if written := h.Stats().Written; written != uint64(b.N) || counted > int64(b.N) || exact && counted != int64(b.N) {
		b.Fatalf("of %d records, %d were written and %d counted", b.N, written, counted)
	}
	if lines := fallback.Lines(); len(lines) > 0 {
		b.Fatalf("%d lines went to the fallback, first %s", len(lines), lines[0])
	}
}

// Nothing is an enabled handler that does nothing: slog's own cost.
type Nothing struct{}

func (Nothing) Enabled(context.Context, slog.Level) bool  { return true }
func (Nothing) Handle(context.Context, slog.Record) error { return nil }
func (Nothing) WithAttrs([]slog.Attr) slog.Handler        { return Nothing{} }
func (Nothing) WithGroup(string) slog.Handler             { return Nothing{} }
