package main

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/cmd/redislog/internal/term"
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

// onCall returns a shell at 15:01, after an eventful day.
func onCall(t *testing.T) shell {
	server, client := redistest.Mini(t)
	now := noon.Add(3*time.Hour + time.Minute + 30*time.Second)
	server.SetTime(now)
	// during returns e for each minute from so many minutes ago until so many.
	during := func(from, until int, e entry) (entries []entry) {
		for ago := from; ago >= until; ago-- {
			e.at = now.Add(-time.Duration(ago) * time.Minute)
			entries = append(entries, e)
		}
		return entries
	}
	verify := func(times int, err string) entry {
		return entry{times: times, level: slog.LevelError, message: "failed to verify ID token", attrs: []any{"err", err}}
	}
	store(t, client, "cron", entry{500, now.Add(-11 * time.Hour), slog.LevelError, "backup failed", nil})
	store(t, client, "cron", during(3*60, 3*60, entry{times: 2, level: slog.LevelError, message: "lock is held"})...)
	store(t, client, "cron", during(2*60, 2*60, entry{times: 1, level: slog.LevelError, message: "lock is held"})...)
	for _, origin := range []string{"dex-1", "dex-2", "dex-3"} {
		storeFrom(t, client, "dex", origin, slices.Concat(
			during(61, 0, verify(2, "bad signature")), during(61, 0, verify(1, "token expired at 3:04 PM")),
			during(50, 46, entry{times: 100, level: slog.LevelWarn, message: "slow query"}))...)
	}
	storeFrom(t, client, "dex", "dex-3", during(12, 0, verify(18, "get keys: storage: dial tcp 10.0.0.7:5432: connect: connection refused"))...)
	var young []entry
	for i, e := range during(13, 0, entry{times: 5, level: slog.LevelInfo}) {
		e.message = fmt.Sprintf("order %d shipped", i)
		young = append(young, e)
	}
	store(t, client, "shop", young...)
	return shell{TB: t, url: "redis://" + server.Addr()}
}

func TestTopSaysWhyWhereAndSinceWhen(t *testing.T) {
	sh := onCall(t)
	check(t, `From 15:00 to 15:01 UTC, and the hour before
COUNT  PREV  LAST HOUR        TREND               LEVEL    NAME  MESSAGE
   54   738  ▃▃▃▃▃▃▃▃▃▃▃▄███  rising since 14:49  error    dex   failed to verify ID token
             ├ 372  bad signature  on 3 origins
             ├ 234  get keys: storage: dial tcp <*>: connect: connection refused  on dex-3
             └ 186  token expired at <*>  on 3 origins
   10    60  ···········▄███  first seen 14:48    info     shop  order <*> shipped  (14 variants)
    0  1500  ··█▅···········  stopped 46m ago     warning  dex   slow query

Not current: the last counts of what has gone quiet
COUNT  HOUR                       LEVEL  NAME  MESSAGE
    1  2025-03-04 13:00 (2h ago)  error  cron  lock is held
`, sh.output("top"))
	check(t, `From Mar 3 15:00 to Mar 4 15:01 UTC
COUNT  BY HOUR                    TREND            LEVEL  NAME  MESSAGE
  500  ·············█···········  stopped 11h ago  error  cron  backup failed
       came 04:00–05:00
    3  ·····················█▄··                   error  cron  lock is held
       most at 12:00 (2); came 12:00–14:00
`, sh.output("top", "--since", "2025-03-03 15:00", "--name", "cron"))
	sh.screen.Columns = 80
	check(t, `From 15:00 to 15:01 UTC, and the hour before
COUNT  PREV  LEVEL  NAME  MESSAGE
   54   738  error  dex   failed to verify ID token
             ▃▃▃▃▃▃▃▃▃▃▃▄███  rising since 14:49
             ├ 372  bad signature  on 3 origins
             │      15:00:30.000 failed to verify ID token err="bad signature"
             ├ 234  get keys: … tcp <*>: connect: connection refused  on dex-3
             │      15:00:30.000 failed to verify ID token err="get keys: storage: dial tcp 10.0.0.7:5432: connect: connection refused"
             └ 186  token expired at <*>  on 3 origins
                    15:00:30.000 failed to verify ID token err="token expired at 3:04 PM"
and 2 more (see -n, --level and --name)
`, sh.output("top", "-n", "1", "--examples"))

	sh.screen = term.Screen{Colour: true}
	for args, want := range map[string]string{
		"top":                      "\x1b[1;31m  on dex-3\x1b[0m",
		"top --unfold --name shop": "order 13 shipped",
		"top --since 2025-03-01":   "counts are kept only since Mar 2 15:00",
	} {
		if r := sh.run(strings.Fields(args)...); !strings.Contains(r.Out+r.Err, want) {
			t.Errorf("%s lacks %q: %+v", args, want, r)
		}
	}
}

func TestTopJSONHasARowForEachStoredMessage(t *testing.T) {
	sh := onCall(t)
	type origin struct {
		Origin string
		Count  int
	}
	type cause struct {
		Cause   string
		Count   int
		Origins []origin
	}
	type row struct {
		Message, Pattern, Trend string
		Count                   int
		New                     bool
		FirstSeen               string `json:"first_seen"`
		LastSeen                string `json:"last_seen"`
		Minutes                 []int
		Causes                  []cause
	}
	everywhere := func(n int) []origin { return []origin{{"dex-1", n}, {"dex-2", n}, {"dex-3", n}} }
	check(t, []row{{
		Message: "failed to verify ID token", Pattern: "failed to verify ID token", Trend: "rising", Count: 54,
		FirstSeen: "2025-03-04T14:00:00Z", LastSeen: "2025-03-04T15:01:00Z",
		Minutes: append(slices.Repeat([]int{9}, 47), slices.Repeat([]int{27}, 13)...),
		Causes: []cause{
			{"bad signature", 372, everywhere(124)},
			{"get keys: storage: dial tcp <*>: connect: connection refused", 234, []origin{{"dex-3", 234}}},
			{"token expired at <*>", 186, everywhere(62)},
		},
	}}, decode[row](t, sh.output("top", "--json", "-n", "1")))

	shipped := decode[row](t, sh.output("top", "--json", "--name", "shop"))
	check(t, 14, len(shipped))
	for _, r := range shipped {
		if r.Pattern != "order <*> shipped" || r.Message == r.Pattern || r.New {
			t.Errorf("in a service that has just started: %+v", r)
		}
	}
	check(t, 500, decode[row](t, sh.output("top", "--json", "--since", "2025-03-03 15:00", "--name", "cron"))[0].Count)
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

func TestTopDrawsNoSurgeAfterItsDetailsWereEvicted(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "api", entry{100, noon, slog.LevelError, "failed", nil})
	client.Del(t.Context(), "rlog:api:error:d")
	store(t, client, "api", entry{3, noon.Add(30 * time.Minute), slog.LevelError, "failed", nil})
	if out := sh.output("top"); strings.Contains(out, "█") || !strings.Contains(out, "  103  ") {
		t.Errorf("got:\n%s", out)
	}
}
