package redislog_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// newHandler returns a handler named "app" that takes every level, and whose
// timeout no busy machine will reach.
func newHandler(tb testing.TB, client redis.UniversalClient, opts ...redislog.Option) *redislog.Handler {
	defaults := []redislog.Option{
		redislog.WithName("app"),
		redislog.WithLevel(slog.Level(-100)),
		redislog.WithTimeout(time.Minute),
	}
	h := redislog.NewHandler(client, append(defaults, opts...)...)
	tb.Cleanup(func() { h.Close(context.Background()) })
	return h
}

// onBothServers runs a test on miniredis and on a real server.
func onBothServers(t *testing.T, test func(t *testing.T, client *redis.Client)) {
	t.Run("miniredis", func(t *testing.T) {
		_, client := redistest.Mini(t)
		test(t, client)
	})
	t.Run("redis", func(t *testing.T) { test(t, redistest.Start(t).Client()) })
}

func logAt(h slog.Handler, t time.Time, message string) {
	h.Handle(context.Background(), slog.NewRecord(t, slog.LevelInfo, message, 0))
}

func flush(tb testing.TB, h *redislog.Handler) {
	tb.Helper()
	if err := h.Flush(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

func lines(client redis.Cmdable, key string) []string {
	return redistest.Must(client.LRange(context.Background(), key, 0, -1).Result())
}

func parse(line string) map[string]any {
	var fields map[string]any
	err := json.Unmarshal([]byte(line), &fields)
	return redistest.Must(fields, err)
}

func messages(client redis.Cmdable, key string) []string {
	var all []string
	for _, line := range lines(client, key) {
		all = append(all, parse(line)["msg"].(string))
	}
	return all
}

type tally = map[string]int

// scores returns a sorted set, or nil if it is missing.
func scores(client redis.Cmdable, key string) (all tally) {
	for _, z := range redistest.Must(client.ZRangeWithScores(context.Background(), key, 0, -1).Result()) {
		if all == nil {
			all = tally{}
		}
		all[z.Member.(string)] = int(z.Score)
	}
	return all
}

func check[T any](tb testing.TB, what string, want, got T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// handlerGoroutines counts the goroutines that any handler has running.
func handlerGoroutines() int {
	stacks := make([]byte, 1<<20)
	all := string(stacks[:runtime.Stack(stacks, true)])
	return strings.Count(all, "created by github.com/redislog/redislog/internal/writer") +
		strings.Count(all, "created by github.com/redislog/redislog/internal/store")
}
