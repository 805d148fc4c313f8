package main

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestTailMergesAndFilters(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "api",
		entry{1, noon, slog.LevelInfo, "served", []any{"status", 200, slog.Group("req", "id", "a 1")}},
		entry{1, noon.Add(2 * time.Second), slog.LevelError, "failed", []any{"status", 2000, "err", "read: Timeout"}})
	store(t, client, "worker", entry{1, noon.Add(time.Second), slog.LevelWarn, "timeout near", nil})

	check(t, `2025-03-04 12:00:00.000 info     api     served  status=200 req.id="a 1"
2025-03-04 12:00:01.000 warning  worker  timeout near
2025-03-04 12:00:02.000 error    api     failed  status=2000 err="read: Timeout"
`, sh.output("tail"))
	for args, want := range map[string][]string{
		"-n 1":                              {"failed"},
		"-n 0":                              nil,
		"--level warn":                      {"timeout near", "failed"},
		"--grep timeout":                    {"timeout near", "failed"},
		"--grep Timeout":                    {"failed"},
		"--grep timeout --grep near":        {"timeout near"},
		"--grep req.id=a":                   {"served"},
		"--where status=200 -n 1":           {"served"},
		"--where status!=200":               {"timeout near", "failed"},
		"--filter -near --grep timeout":     {"failed"},
		"--since 2025-03-04T12:00:01Z":      {"timeout near", "failed"},
		"--where msg=failed --name api":     {"failed"},
		"--name worker --name api --grep d": {"served", "failed"},
	} {
		t.Run(args, func(t *testing.T) {
			check(t, want, messages(t, sh.output(strings.Fields("tail --json "+args)...)))
		})
	}
	checkFailure(t, sh.run("tail", "--where", "status=20"), 0, "no stored line matches")
	if out := sh.output("tail", "--json", "--where", "req.id=a 1"); !strings.Contains(out, `"attrs":{"status":200,"req.id":"a 1"}`) {
		t.Errorf("attributes: %s", out)
	}
}

func TestTailSaysHowFarBackTheLinesReach(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "api", entry{1, noon, slog.LevelInfo, "needle", nil}, entry{100, noon.Add(time.Minute), slog.LevelInfo, "hay", nil})
	for args, want := range map[string]bool{
		"--grep needle":                     true,
		"--grep hay":                        false,
		"--since 2025-03-04T12:00 -n 1000":  true,
		"--since 2025-03-04T12:00":          false, // -n ended it
		"--since 2025-03-04T12:02 --grep x": false,
	} {
		if r := sh.run(strings.Fields("tail " + args)...); strings.Contains(r.Err, "reach back only to 2025-03-04 12:01:00.000") != want {
			t.Errorf("%s: %q", args, r.Err)
		}
	}
}

func TestTailSearchesPastTheNewestThousandLines(t *testing.T) {
	sh, client := newShell(t)
	var needles []string
	for i := range 15 {
		needles = append(needles, fmt.Sprint("needle ", i))
		store(t, client, fmt.Sprint("service-", i),
			entry{1, noon.Add(time.Duration(i) * time.Second), slog.LevelInfo, needles[i], nil},
			entry{99, noon.Add(time.Minute), slog.LevelInfo, "hay", nil})
	}
	check(t, needles[3:], messages(t, sh.output("tail", "--json", "--grep", "needle", "-n", "12")))
}

func TestTailSearchesEveryLineOfAFullList(t *testing.T) {
	sh, client := newShell(t)
	for i := range 1000 {
		line := fmt.Sprintf(`{"time":%q,"msg":"hay"}`, noon.Add(time.Duration(i)*time.Second).Format(time.RFC3339))
		client.LPush(t.Context(), "recent:api:info", line)
	}
	store(t, client, "api", entry{1, noon.Add(-time.Hour), slog.LevelError, "needle", nil})
	store(t, client, "api", entry{1, noon.Add(time.Hour), slog.LevelWarn, "hay", nil})
	client.LSet(t.Context(), "recent:api:info", -1, `{"time":"2025-03-04T12:00:00Z","msg":"deep needle"}`)
	check(t, []string{"needle", "deep needle"}, messages(t, sh.output("tail", "--json", "--grep", "needle")))
}

func TestFollowRepeatsNothingAndSurvivesAnOutage(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	sh, client := shell{TB: t, url: "redis://" + proxy.Addr}, server.Client()
	log := func(times int, message string) {
		store(t, client, "api", entry{times, time.Now(), slog.LevelInfo, message, nil})
	}
	log(1, "match too old")
	log(2, "match old")
	log(30, "other")

	j := sh.start("tail", "-f", "-n", "2", "--grep", "match", "--json", "--timeout", "500ms")
	awaitText(t, &j.out, "match old")
	log(2, "match twin")
	redistest.Eventually(t, "the twins", func() bool { return len(j.out.Lines()) == 4 })

	proxy.SetSilent(true)
	awaitText(t, &j.err, "retrying")
	log(149, "other")
	log(1, "match late")
	proxy.SetSilent(false)
	proxy.CutAll()
	awaitText(t, &j.out, "match late")

	check(t, 0, j.stop())
	check(t, []string{"match old", "match old", "match twin", "match twin", "match late"}, messages(t, j.out.String()))
	check(t, []string{
		"redislog: cannot reach Redis at " + proxy.Addr + ": no answer within 500ms; retrying",
		"redislog: reconnected",
		"redislog: skipped 50 info lines of api, which came faster than its list keeps them",
	}, j.err.Lines())
}
