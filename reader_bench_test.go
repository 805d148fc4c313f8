package redislog_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// typicalModel stores two days of a service that has 20 messages at Info and
// 5 each at Warn and Error, with two causes, from three replicas, in every minute of
// the last two hours.
func typicalModel(b *testing.B, client *redis.Client) {
	ctx, now := b.Context(), time.Now()
	var replicas []readerWriter
	for _, origin := range readerNumbered("web-", 3) {
		replicas = append(replicas, newReaderWriter(b, client, "model", redislog.WithOrigin(origin), redislog.WithWaitLevel(redislog.LevelCritical)))
	}
	for ago := 48 * 60; ago >= 0; ago-- {
		if ago > 120 && ago%60 != 0 {
			continue
		}
		w, at := replicas[ago%len(replicas)], now.Add(-time.Duration(ago)*time.Minute)
		for level, messages := range map[slog.Level]int{slog.LevelInfo: 20, slog.LevelWarn: 5, slog.LevelError: 5} {
			for m := range messages {
				err := cause([]string{"connection refused", "context deadline exceeded"}[ago%2])
				w.log(at, level, readerTimes(1+(m+ago)%4, fmt.Sprintf("step %c of a request", 'a'+m)), err, slog.Int("attempt", 3))
			}
		}
	}
	for _, w := range replicas {
		readerOK(b, w.handler.Close(ctx))
	}
}

// floodModel stores what a program does that puts an ID in each of 1,600 messages.
func floodModel(b *testing.B, client *redis.Client) {
	w := newReaderWriter(b, client, "model")
	for _, level := range []slog.Level{slog.LevelInfo, slog.LevelWarn} {
		w.log(time.Now(), level, readerNumbered("request failed at step ", 800), cause("connection refused"), slog.Int("attempt", 3))
	}
	readerOK(b, w.handler.Close(b.Context()))
}

// copyModel makes so many services of the one named "model".
func copyModel(b *testing.B, client *redis.Client, services int) {
	ctx, now := b.Context(), time.Now()
	keys := redistest.Must(client.Keys(ctx, "*:model:*").Result())
	for _, name := range readerNumbered("service", services-1) {
		pipe := client.Pipeline()
		for _, key := range keys {
			pipe.Copy(ctx, key, strings.Replace(key, "model", name, 1), 0, false)
		}
		pipe.ZAdd(ctx, "rlog:names", redis.Z{Member: name, Score: float64(now.Unix())})
		redistest.Must(pipe.Exec(ctx))
	}
}

// BenchmarkReader also reports how many commands took Redis 10 ms or more.
func BenchmarkReader(b *testing.B) {
	for _, c := range []struct {
		kind     string
		model    func(*testing.B, *redis.Client)
		services int
	}{{"typical", typicalModel, 1}, {"typical", typicalModel, 100}, {"typical", typicalModel, 1000}, {"flooding", floodModel, 100}} {
		b.Run(fmt.Sprint(c.kind, "=", c.services), func(b *testing.B) {
			client := redistest.Start(b).Client()
			c.model(b, client)
			copyModel(b, client, c.services)
			r, top := redislog.NewReader(client), redislog.Query{Limit: 20, Examples: true, Fold: true}
			day := top
			day.Since = time.Now().Add(-24 * time.Hour)
			run := func(name string, read func(*testing.B)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					read(b)
					readerOK(b, client.SlowLogReset(b.Context()).Err())
					for b.Loop() {
						read(b)
					}
					b.ReportMetric(float64(redistest.Must(client.SlowLogLen(b.Context()).Result())), "slow-commands")
				})
			}
			run("Names", func(b *testing.B) { readerNames(b, r) })
			run("Recent", func(b *testing.B) { readerRecent(b, r, top) })
			run("Common", func(b *testing.B) { readerCommon(b, r, top) })
			run("CommonOfANewReader", func(b *testing.B) { readerCommon(b, redislog.NewReader(client), top) }) // as top: with the SCAN
			run("CommonSince24h", func(b *testing.B) { readerCommon(b, r, day) })
		})
	}
}
