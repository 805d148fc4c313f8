package main

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestDemoShowsAnIncidentAndIgnoresTheEnvironment(t *testing.T) {
	sh, client := newShell(t)
	began := time.Now()
	out := sh.output("demo")
	check(t, 0, client.DBSize(t.Context()).Val())
	if began.Truncate(time.Hour) != time.Now().Truncate(time.Hour) {
		t.Skip("an hour began")
	}
	for _, want := range []string{
		`rising since \S+ +error +demo-pay +payment failed\n`, `dial tcp <\*>: connection refused  on pay-3 v42\n`,
		`new since \S+ +warning +demo-pay +retrying the charge\n`, `stopped 4\dm ago +warning +demo-web +slow query\n`,
		`item <\*> not found  \(\d+ variants\)\n`,
		`/items/197398 .*\n.*/items/197399 .*\n.*retrying the charge .*\n.*payment failed  order=197400 err="dial tcp .* refused"\n$`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
}

func TestDemoLeavesARealRedisAlone(t *testing.T) {
	server := redistest.Start(t)
	ctx, client := t.Context(), server.Client()
	store(t, client, "api", entry{1, time.Now(), slog.LevelError, "not the demo's", nil})
	before := make(map[string]string)
	for key := range client.Scan(ctx, 0, "*api*", 0).Iterator().Vals(ctx) {
		before[key] = client.Dump(ctx, key).Val()
	}
	sh := shell{TB: t, url: "redis://" + server.Addr}
	if out := sh.output("demo", "--url", sh.url); strings.Contains(out, "not the demo's") {
		t.Errorf("it shows another service:\n%s", out)
	}

	day := sh.output("top", "--since", "24h", "--name", "demo-pay", "--level", "error")
	if !regexp.MustCompile(` 400 .* stopped 10h ago .* fraud check failed\n`).MatchString(day) {
		t.Errorf("no outage overnight in:\n%s", day)
	}
	if day := sh.output("top", "--since", "24h", "--name", "demo-web", "--level", "info", "-n", "1"); strings.Contains(day, "most at") {
		t.Errorf("even traffic has a peak in:\n%s", day)
	}

	after := make(map[string]string)
	for key := range client.Scan(ctx, 0, "*", 0).Iterator().Vals(ctx) {
		switch ttl := client.TTL(ctx, key).Val(); {
		case key == "rlog:names":
			if ttl < 24*time.Hour {
				t.Errorf("the index of names now expires in %v", ttl)
			}
		case !strings.Contains(key, ":demo-"):
			after[key] = client.Dump(ctx, key).Val()
		case ttl <= 0 || ttl > 49*time.Hour+time.Minute:
			t.Errorf("%s expires in %v", key, ttl)
		}
	}
	check(t, before, after)
}

func TestDemoServesLiveTraffic(t *testing.T) {
	t.Parallel()
	sh, _ := newShell(t)
	j, get := serving(sh, "demo", "--serve")
	redistest.Eventually(t, "a request made after the start", func() bool {
		_, body := get("")
		return strings.Contains(body, "/items/197401")
	})
	check(t, 0, j.stop())
}
