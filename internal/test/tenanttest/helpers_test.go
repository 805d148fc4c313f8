package tenanttest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// The limits are spelled out, so that a change to the product's constants fails here.
const (
	maxElements     = 1000
	maxValueBytes   = 10_000
	maxMessageBytes = 1000

	common    = "common:app:info"
	examples  = "rlog:app:info:eg"
	hourLabel = "2006-01-02T15:04:05"

	// patience tells a hang from a busy machine.
	patience = 40 * time.Second
)

type mode struct {
	name   string
	option redislog.Option
}

var (
	waiting  = mode{"default", redislog.WithBuffering(0)}
	buffered = mode{"buffered", redislog.WithBuffering(10 * time.Millisecond)}
	modes    = []mode{waiting, buffered}
)

// impatient is for tests that log while Redis is failing.
var impatient = redislog.WithTimeout(250 * time.Millisecond)

func inBothModes(t *testing.T, test func(t *testing.T, m mode)) {
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) { test(t, m) })
	}
}

// handler returns a handler named "app" that discards its fallback, and takes no busy machine for an outage.
func (m mode) handler(t *testing.T, client redis.UniversalClient, opts ...redislog.Option) *redislog.Handler {
	defaults := []redislog.Option{redislog.WithName("app"), redislog.WithFallback(nil), redislog.WithTimeout(patience), m.option}
	h := redislog.NewHandler(client, append(defaults, opts...)...)
	t.Cleanup(func() { h.Close(t.Context()) }) // cancelled by now, so it does not wait
	return h
}

func connect(t *testing.T, options redis.Options) *redis.Client {
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

func logAt(h slog.Handler, at time.Time, message string) {
	h.Handle(context.Background(), slog.NewRecord(at, slog.LevelInfo, message, 0))
}

func flush(t *testing.T, h *redislog.Handler) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := h.Flush(ctx); err != nil {
		t.Error(err)
	}
}

// spread calls f for each of 0 to n-1, roughly in order, from several goroutines.
func spread(goroutines, n int, f func(i int)) {
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			for i := g; i < n; i += goroutines {
				f(i)
			}
		})
	}
	wg.Wait()
}

// repeat calls f over and over, until stop is called or the test ends.
func repeat(t *testing.T, pause time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		for ctx.Err() == nil {
			f()
			time.Sleep(pause)
		}
	})
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

type tally = map[string]int

func scores(client redis.Cmdable, key string) tally {
	all := tally{}
	for _, z := range redistest.Must(client.ZRangeWithScores(context.Background(), key, 0, -1).Result()) {
		all[z.Member.(string)] = int(z.Score)
	}
	return all
}

// auditKeys checks every key on a server against the rules for a tenant.
func auditKeys(t *testing.T, client *redis.Client) {
	t.Helper()
	ctx := t.Context()
	keys := redistest.Must(client.Keys(ctx, "*").Result())
	if len(keys) == 0 {
		t.Error("there are no keys")
	}
	for _, key := range keys {
		if ttl := redistest.Must(client.TTL(ctx, key).Result()); ttl <= 0 || ttl > (7*24+3)*time.Hour {
			t.Errorf("%s has a TTL of %v, want at most about the retention", key, ttl)
		}
		var elements []string
		switch kind := redistest.Must(client.Type(ctx, key).Result()); kind {
		case "string":
			elements = []string{redistest.Must(client.Get(ctx, key).Result())}
		case "list":
			elements = redistest.Must(client.LRange(ctx, key, 0, -1).Result())
		case "zset":
			elements = redistest.Must(client.ZRange(ctx, key, 0, -1).Result())
		default:
			t.Errorf("%s is a %s", key, kind)
		}
		if len(elements) > maxElements {
			t.Errorf("%s has %d elements", key, len(elements))
		}
		limit := maxValueBytes
		if strings.HasPrefix(key, "common:") || strings.HasSuffix(key, ":eg") {
			limit = maxMessageBytes
		}
		for _, e := range elements {
			if len(e) > limit {
				t.Errorf("%s holds %d bytes in one element, want at most %d", key, len(e), limit)
				break
			}
		}
	}
}

func numbered(prefix string, i int) string { return fmt.Sprint(prefix, " ", i) }

func check[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
