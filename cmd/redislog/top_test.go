package main

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

// bookCounts returns a shell whose Redis has only the book's keys.
func bookCounts(t *testing.T) shell {
	sh, client := newShell(t)
	set := func(key, label, hour string, counts map[string]float64) {
		client.Set(t.Context(), label, hour, 0)
		for message, n := range counts {
			client.ZIncrBy(t.Context(), key, n, message)
		}
	}
	const this, before = "2025-03-04T12:00:00", "2025-03-04T11:00:00"
	set("common:api:info", "common:api:info:start", this, map[string]float64{"served": 40})
	set("common:api:info:last", "common:api:info:pstart", before, map[string]float64{"served": 80})
	set("common:api:warning", "common:api:warning:start", this, map[string]float64{"slow": 20})
	set("common:api:warning:last", "common:api:warning:pstart", before, map[string]float64{"slow": 10, "retried": 6})
	set("common:api:error", "common:api:error:start", this, map[string]float64{"refused": 3})
	set("common:cron:error", "common:cron:error:start", "2025-02-05T12:00:00", map[string]float64{"disk full": 7})
	return sh
}

func TestTopRanksCountsWithoutDetailsAndKeepsOldOnesApart(t *testing.T) {
	sh := bookCounts(t)
	check(t, `From 12:00 to 12:30 UTC, and the hour before
COUNT  PREV  LAST HOUR  TREND    LEVEL    NAME  MESSAGE
   40    80             steady   info     api   served
   20    10             rising   warning  api   slow
    3     0             new      error    api   refused
    0     6             stopped  warning  api   retried

Not current: the last counts of what has gone quiet
COUNT  HOUR                        LEVEL  NAME  MESSAGE
    7  2025-02-05 12:00 (27d ago)  error  cron  disk full
`, sh.output("top"))
	check(t, `{"name":"api","severity":"warning","message":"slow","pattern":"slow","hour":"2025-03-04T12:00:00Z","count":20,"previous":10,"new":false,"rate":4}
`, sh.output("top", "-n", "1", "--json", "--level", "Warning"))
	check(t, `{"name":"cron","severity":"error","message":"disk full","pattern":"disk full","hour":"2025-03-04T12:00:00Z","count":0,"new":false,"stale":{"hour":"2025-02-05T12:00:00Z","count":7}}
`, sh.output("top", "--name", "cron", "--json"))
}

func TestTopTakesNoMoreRoundTripsForMoreServices(t *testing.T) {
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	sh, client := shell{TB: t, url: "redis://" + proxy.Addr}, server.Client()
	var trips []int
	for i := range 100 {
		store(t, client, fmt.Sprint("service-", i), entry{1, time.Now(), slog.LevelInfo, "hello", nil})
		if i == 0 || i == 99 {
			before := proxy.RoundTrips()
			sh.output("top", "--examples")
			trips = append(trips, proxy.RoundTrips()-before)
		}
	}
	// The proxy can take a long pipeline that arrives in pieces for several.
	if t.Log("round trips for 1 and 100 services:", trips); trips[1] > 2*trips[0] {
		t.Error("too many")
	}
}
