package faulttest

import (
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// The tests here read the whole process's heap, so they are not parallel.

var floodRecords = 10_000_000

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// flood logs n records, and checks the heap twenty times on the way.
func (a *app) flood(n int, record func(i int) slog.Record) {
	before, peak := liveHeap(), int64(0)
	for i := range n {
		a.Handle(a.t.Context(), record(i))
		if (i+1)%(n/20) == 0 {
			peak = max(peak, liveHeap()-before)
		}
	}
	a.t.Logf("%d records held %.1f MB", n, float64(peak)/1e6)
	if peak > 32e6 {
		a.t.Error("the heap grew by over 32 MB")
	}
	check(a.t, "Stats", redislog.Stats{Accepted: uint64(n), Pending: uint64(n)}, a.Stats())
}

func TestTenMillionDistinctRecordsFitIn32MB(t *testing.T) {
	redistest.Long(t)
	a, server, end := outages["absent"].start(t, redislog.WithFallback(nil))
	a.flood(floodRecords, func(i int) slog.Record {
		return slog.NewRecord(later, slog.LevelInfo, "request "+strconv.Itoa(i), 0)
	})
	end()
	a.awaitBacklog()

	client, stats := server.Client(), a.Stats()
	check(t, "records written", uint64(floodRecords), stats.Written)
	s := read(client, slog.LevelInfo)
	check(t, "sum of the scores", int(stats.Written-stats.Uncounted), s.total())
	check(t, "messages, each counted once", s.total(), len(s.Counts[label(later)]))
	lines := parse(client.LRange(t.Context(), "recent:app:info", 0, -1).Val())
	check(t, "lines", 100, len(lines))
	for i, e := range lines {
		check(t, "line", "request "+strconv.Itoa(floodRecords-1-i), e.Msg)
	}
}

func TestLargeDistinctRecordsFitIn32MB(t *testing.T) {
	redistest.Long(t)
	for name, mode := range map[string]redislog.Option{
		"default":    nil,
		"buffered":   redislog.WithBuffering(time.Second),
		"long lists": redislog.WithRecentLimit(1000),
	} {
		t.Run(name, func(t *testing.T) {
			// An hour of each severity at a time, the lowest first, so that
			// buffers are full before any call waits and learns of the outage.
			// Then all over again, to fill the backlog behind them.
			const run = 1000
			pass := 2 * len(levels) * run
			n := 2 * pass
			a, server, end := outages["absent"].start(t, mode, redislog.WithFallback(nil))
			a.flood(n, func(i int) slog.Record {
				hour := earlier.Add(time.Duration(i/run%2) * time.Hour)
				r := slog.NewRecord(hour, levels[i%pass/run/2], strconv.Itoa(i)+strings.Repeat("m", 990), 0)
				r.AddAttrs(slog.Int("id", i), slog.String("body", strings.Repeat("b", 8000)))
				return r
			})
			end()
			a.awaitBacklog()

			client := server.Client()
			for i, level := range levels {
				s := read(client, level)
				check(t, "hours of "+severities[level], 2, len(s.Counts))
				check(t, "at least 100 lines of "+severities[level], true, len(s.Newest) >= 100)
				for age, id := range s.Newest {
					check(t, "line", pass+2*run*(i+1)-1-age, id)
				}
			}
			check(t, "records written", uint64(n), a.Stats().Written)
		})
	}
}
