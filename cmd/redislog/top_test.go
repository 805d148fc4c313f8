package main

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/test/redistest"
)

func incident(t *testing.T) shell {
	sh, client := newShell(t)
	before := noon.Add(-time.Hour)
	store(t, client, "api",
		entry{80, before, slog.LevelInfo, "served", nil},
		entry{10, before, slog.LevelWarn, "slow", nil},
		entry{6, before, slog.LevelWarn, "retried", nil},
		entry{40, noon, slog.LevelInfo, "served", nil},
		entry{20, noon, slog.LevelWarn, "slow", nil},
		entry{3, noon, slog.LevelError, "the payment gateway has refused a charge", []any{"err", "no route"}})
	store(t, client, "cron", entry{7, noon.Add(-27 * 24 * time.Hour), slog.LevelError, "disk full", nil})
	return sh
}

func TestTopRanksAndKeepsOldCountsApart(t *testing.T) {
	check(t, `From 12:00 to 12:30 UTC, against the hour before
COUNT            PREV  TREND   LEVEL    NAME  MESSAGE
   40  ████████    80  steady  info     api   served
   20  ████        10  ↑ 4.0x  warning  api   slow
    3  ▋            0  NEW     error    api   the payment gateway has refused a charge
    0               6  gone    warning  api   retried

Not current: the last counts of what has gone quiet
COUNT  HOUR                        LEVEL  NAME  MESSAGE
    7  2025-02-05 12:00 (27d ago)  error  cron  disk full
`, incident(t).output("top"))
}

func TestTopJSON(t *testing.T) {
	sh := incident(t)
	check(t, `{"name":"api","severity":"warning","message":"slow","hour":"2025-03-04T12:00:00Z","count":20,"previous":10,"new":false,"rate":4}
`, sh.output("top", "-n", "1", "--json", "--level", "Warning"))
	check(t, `{"name":"cron","severity":"error","message":"disk full","hour":"2025-03-04T12:00:00Z","count":0,"new":false,"stale":{"hour":"2025-02-05T12:00:00Z","count":7}}
`, sh.output("top", "--name", "cron", "--json"))
}

func TestTopOnATerminal(t *testing.T) {
	sh := incident(t)
	sh.screen = term.Screen{Colour: true, Columns: 70}
	for args, want := range map[string]string{
		"top":            "the payment gateway has…\n",
		"top -n 3":       "and 1 more",
		"top --name api": "\x1b[1;35mNEW\x1b[0m",
		"top --examples": `└ 12:00:00.000 the payment gateway has refused a charge err="no route"`,
	} {
		if out := sh.output(strings.Fields(args)...); !strings.Contains(out, want) {
			t.Errorf("%s lacks %q:\n%s", args, want, out)
		}
	}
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
