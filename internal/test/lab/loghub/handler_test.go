package loghub

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/benchkit"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestRealLogsGiveADirectTally(t *testing.T) {
	type stream struct {
		Counts map[string]float64
		Newest []string
	}
	for _, set := range []string{"Hadoop", "Zookeeper"} {
		for name, interval := range map[string]time.Duration{"default": 0, "buffered": time.Hour} {
			t.Run(set+"/"+name, func(t *testing.T) {
				ctx, records, client := t.Context(), Read(t, set), redistest.Start(t).Client()
				h, now := redislog.NewHandler(client, redislog.WithName("app"), redislog.WithBuffering(interval), redislog.WithTimeout(time.Minute)), redistest.ThisHour()
				streams := map[string]*stream{}
				for _, r := range records {
					h.Handle(ctx, slog.NewRecord(now, r.Level, r.Message, 0))
					severity := redislog.SeverityOf(r.Level).Name
					if streams[severity] == nil {
						streams[severity] = &stream{Counts: map[string]float64{}}
					}
					s := streams[severity]
					s.Counts[r.Message]++
					s.Newest = slices.Insert(s.Newest[:min(len(s.Newest), 99)], 0, r.Message)
				}
				if err := h.Close(ctx); err != nil {
					t.Fatal(err)
				}
				for severity, want := range streams {
					got := &stream{Counts: map[string]float64{}}
					for _, z := range client.ZRangeWithScores(ctx, "common:app:"+severity, 0, -1).Val() {
						got.Counts[z.Member.(string)] = z.Score
					}
					for _, line := range client.LRange(ctx, "recent:app:"+severity, 0, -1).Val() {
						var fields struct{ Msg string }
						json.Unmarshal([]byte(line), &fields)
						got.Newest = append(got.Newest, fields.Msg)
					}
					if diff := cmp.Diff(want, got); diff != "" {
						t.Errorf("%s (-want +got):\n%s", severity, diff)
					}
				}
			})
		}
	}
}

// BenchmarkRealLogs replays all the sets at their own levels, from Info up.
func BenchmarkRealLogs(b *testing.B) {
	var records []Line
	for _, set := range strings.Fields("Android Apache Hadoop HealthApp Linux OpenStack Proxifier Zookeeper") {
		records = append(records, Read(b, set)...)
	}
	replay := func(logger *slog.Logger, i int) {
		r := &records[i%len(records)]
		logger.LogAttrs(context.Background(), max(r.Level, slog.LevelInfo), r.Message)
	}
	b.Run("json", func(b *testing.B) { benchkit.Run(b, slog.NewJSONHandler(io.Discard, nil), 1, replay) })
	for name, opts := range map[string][]redislog.Option{
		"default":                 nil,
		"buffered":                {benchkit.Buffered},
		"buffered, nothing waits": {benchkit.Buffered, redislog.WithWaitLevel(slog.Level(100))},
	} {
		b.Run(name, func(b *testing.B) { benchkit.Redislog(b, benchkit.Server(b), 1, replay, opts...) })
	}
}
