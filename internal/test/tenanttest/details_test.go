package tenanttest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/test/redistest"
)

var levels = []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError, redislog.LevelCritical}

// memory returns the bytes of the keys that match a pattern.
func memory(client *redis.Client, pattern string) (bytes int64) {
	ctx := context.Background()
	for _, key := range redistest.Must(client.Keys(ctx, pattern).Result()) {
		bytes += client.MemoryUsage(ctx, key, 0).Val()
	}
	return bytes
}

func TestDetailsStayExactWhileWritersMerge(t *testing.T) {
	t.Parallel()
	const writers, each = 8, 300
	now, server := redistest.ThisHour(), redistest.Start(t)
	admin := server.Client()
	spread(writers, writers, func(w int) {
		h := waiting.handler(t, server.Client(), redislog.WithOrigin(numbered("web", w)))
		for i := range each {
			r := slog.NewRecord(now, slog.LevelError, "failed", 0)
			r.Add("err", []string{"refused", "timed out"}[i%2])
			h.Handle(t.Context(), r)
		}
		check(t, "Close", nil, h.Close(t.Context()))
	})
	elements := redistest.Must(admin.LRange(t.Context(), "rlog:app:error:d", 0, -1).Result())
	check(t, "the list has been merged", true, len(elements) < 600)
	hour := details.Sum(elements, schema.NoHour).Hours[0]
	check(t, "minutes", details.Minutes{writers * each}, hour.Minutes)
	check(t, "combinations", 2*writers, len(hour.Causes))
	for cause, score := range hour.Causes {
		check(t, fmt.Sprint(cause), schema.Score{Count: each / 2}, *score)
	}
	auditKeys(t, admin)
}

func TestDetailsOfAnOrdinaryServiceTakeUnder500KB(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	now, admin := redistest.ThisHour(), redistest.Start(t).Client()
	var replicas []*redislog.Handler
	for i := range 20 {
		replicas = append(replicas, waiting.handler(t, admin, redislog.WithBuffering(time.Hour),
			redislog.WithWaitLevel(slog.Level(100)), redislog.WithOrigin(fmt.Sprintf("checkout-7d9f8b6c5d-%05d", i))))
	}
	var most, all int64
	for minute := -50 * 60; minute < 0; minute++ {
		if minute < -120 && minute%60 != 0 {
			continue // an earlier hour keeps only its counts
		}
		for _, h := range replicas {
			for m := range 50 {
				r := slog.NewRecord(now.Add(time.Duration(minute)*time.Minute), levels[1+m%3], numbered("failed to handle a request of kind", m), 0)
				r.Add("path", "/api/orders/1234", "err", "query orders: "+[]string{"connection refused", "context deadline exceeded"}[minute&1])
				h.Handle(t.Context(), r)
			}
			flush(t, h)
		}
		most, all = max(most, memory(admin, "rlog:app:*:d*")), max(all, memory(admin, "*"))
	}
	if t.Logf("at most %d KB of details, and %d KB in all", most/1000, all/1000); most > 500e3 {
		t.Error("want under 500 KB")
	}
}

func TestDetailsTakeUnder5MBWhateverIsLogged(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	client, admin, audit := audited(t)
	now, padding := redistest.ThisHour(), strings.Repeat("x", 1000)
	word := func(n int) string {
		return strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(n)) // which masking leaves alone
	}
	h := waiting.handler(t, client, redislog.WithBuffering(time.Hour), redislog.WithWaitLevel(slog.Level(100)), redislog.WithOrigin(padding))
	log := func(at time.Time, level slog.Level, n, padded int) {
		r := slog.NewRecord(at, level, word(n)+padding, 0)
		r.Add("err", word(n)+padding, "body", strings.Repeat(padding, padded))
		h.Handle(t.Context(), r)
	}
	for hour := -49; hour <= 0; hour++ {
		messages, minutes := 20, 1
		if hour >= -1 {
			messages, minutes = 1000, 20
		}
		for _, level := range levels {
			for n := range messages * minutes {
				log(now.Add(time.Duration(60*hour+n/messages)*time.Minute), level, (hour+50)*1000+n%messages, 0)
				if n%200 == 0 && n < messages {
					flush(t, h) // so that each brings its example
				}
			}
		}
		flush(t, h)
	}
	var most int64
	for n := range 300 { // lone records, each with an example, until the next merge
		for _, level := range levels {
			log(now, level, 1e6+n, 10)
		}
		flush(t, h)
		most = max(most, memory(admin, "rlog:app:*:d*"))
	}
	check(t, "Close", nil, h.Close(t.Context()))
	audit()
	if t.Logf("at most %d KB of details; %d KB in all", most/1000, memory(admin, "*")/1000); most > 5e6 {
		t.Error("want under 5 MB")
	}
}
