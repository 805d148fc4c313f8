package redislog_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

const common = "common:app:info"

// hours is the four keys of a common set.
type hours struct {
	Start  string
	Counts tally
	PStart string
	Last   tally
}

func hoursOf(client redis.Cmdable, key string) hours {
	ctx := context.Background()
	return hours{client.Get(ctx, key+":start").Val(), scores(client, key), client.Get(ctx, key+":pstart").Val(), scores(client, key+":last")}
}

// store writes h with no TTLs, as the book's code does.
func (h hours) store(client redis.Cmdable) {
	ctx := context.Background()
	for key, label := range map[string]string{common + ":start": h.Start, common + ":pstart": h.PStart} {
		if label != "" {
			redistest.Must(client.Set(ctx, key, label, 0).Result())
		}
	}
	for key, counts := range map[string]tally{common: h.Counts, common + ":last": h.Last} {
		for message, n := range counts {
			redistest.Must(client.ZIncrBy(ctx, key, float64(n), message).Result())
		}
	}
}

func label(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05") }

func TestRotation(t *testing.T) {
	now := redistest.ThisHour()
	at := func(hours int) time.Time { return now.Add(time.Duration(hours)*time.Hour + time.Second) }
	hour := func(hours int) string { return label(at(hours).Add(-time.Second)) }
	india := time.FixedZone("IST", 5*3600+1800)
	old, older, once := tally{"old": 2}, tally{"older": 3}, tally{"new": 1}
	adopted := tally{"old": 2, "new": 1}

	cases := []struct {
		name      string
		before    hours
		log       []time.Time
		want      hours
		uncounted uint64
	}{
		{"first write", hours{}, []time.Time{at(0)}, hours{hour(0), once, "", nil}, 0},
		{"zero time", hours{}, []time.Time{{}}, hours{hour(0), once, "", nil}, 0},
		{"same hour", hours{hour(0), old, hour(-1), older}, []time.Time{at(0)}, hours{hour(0), adopted, hour(-1), older}, 0},
		{"next hour", hours{hour(-1), old, hour(-2), older}, []time.Time{at(0)}, hours{hour(0), once, hour(-1), old}, 0},
		{"gap of hours", hours{hour(-30), old, hour(-31), older}, []time.Time{at(0)}, hours{hour(0), once, hour(-30), old}, 0},
		{"two newer hours", hours{hour(-5), old, "", nil}, []time.Time{at(-1), at(0)}, hours{hour(0), once, hour(-1), once}, 0},
		{
			"midnight", hours{},
			[]time.Time{time.Date(2019, 12, 31, 23, 59, 59, 999999999, time.UTC), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)},
			hours{"2020-01-01T00:00:00", once, "2019-12-31T23:00:00", once}, 0,
		},
		{
			"half-hour zone", hours{},
			[]time.Time{time.Date(2020, 1, 1, 10, 29, 0, 0, india), time.Date(2020, 1, 1, 10, 31, 0, 0, india)},
			hours{"2020-01-01T05:00:00", once, "2020-01-01T04:00:00", once}, 0,
		},
		{"late", hours{hour(0), older, hour(-1), old}, []time.Time{at(-1)}, hours{hour(0), older, hour(-1), adopted}, 0},
		{"late, newer than last", hours{hour(0), old, hour(-3), older}, []time.Time{at(-1)}, hours{hour(0), old, hour(-1), once}, 0},
		{"late, no last", hours{hour(0), old, "", nil}, []time.Time{at(-4)}, hours{hour(0), old, hour(-4), once}, 0},
		{"older than both", hours{hour(0), old, hour(-1), older}, []time.Time{at(-2)}, hours{hour(0), old, hour(-1), older}, 1},
		{"future", hours{hour(0), old, "", nil}, []time.Time{at(1), at(9000)}, hours{hour(0), tally{"old": 2, "new": 2}, "", nil}, 0},
		{"start an hour ahead", hours{hour(1), old, hour(0), older}, []time.Time{at(0)}, hours{hour(1), adopted, hour(0), older}, 0},
		{"start far ahead", hours{hour(2), old, hour(-1), older}, []time.Time{at(0)}, hours{hour(0), adopted, hour(-1), older}, 0},
		{"start far ahead took this hour", hours{hour(9), old, hour(0), old}, []time.Time{at(0)}, hours{hour(0), tally{"old": 4, "new": 1}, "", nil}, 0},
		{"missing set", hours{hour(-1), nil, hour(-2), older}, []time.Time{at(0)}, hours{hour(0), once, hour(-2), older}, 0},
		{"missing start", hours{"", old, hour(-1), older}, []time.Time{at(0)}, hours{hour(0), adopted, hour(-1), older}, 0},
		{"missing pstart", hours{hour(0), old, "", older}, []time.Time{at(-1)}, hours{hour(0), old, hour(-1), once}, 0},
		{"junk start", hours{"yesterday", old, "", nil}, []time.Time{at(0)}, hours{hour(0), adopted, "", nil}, 0},
		{"start off the hour", hours{label(at(-1)), old, "", nil}, []time.Time{at(0)}, hours{hour(0), adopted, "", nil}, 0},
	}
	onBothServers(t, func(t *testing.T, client *redis.Client) {
		for _, tc := range cases {
			for name, mode := range modes {
				t.Run(tc.name+"/"+name, func(t *testing.T) {
					redistest.Must(client.FlushAll(t.Context()).Result())
					tc.before.store(client)
					h := newHandler(t, client, mode, redislog.WithRetention(time.Hour))
					for _, when := range tc.log {
						logAt(h, when, "new")
					}
					flush(t, h)
					check(t, "keys", tc.want, hoursOf(client, common))
					check(t, "lines", len(tc.log), len(lines(client, "recent:app:info")))
					check(t, "uncounted", tc.uncounted, h.Stats().Uncounted)
					for _, key := range redistest.Must(client.Keys(t.Context(), "*").Result()) {
						if ttl := client.TTL(t.Context(), key).Val(); ttl < 59*time.Minute || ttl > 3*time.Hour+time.Minute {
							t.Errorf("%s has the TTL %v", key, ttl)
						}
					}
				})
			}
		}
	})
}

func TestAnHoursKeysShareAFixedDeadline(t *testing.T) {
	now := redistest.ThisHour()
	client := redistest.Start(t).Client()
	deadlines := func() (all []time.Time) {
		for _, suffix := range []string{"", ":start", ":last", ":pstart"} {
			all = append(all, time.Now().Add(client.PTTL(t.Context(), common+suffix).Val()).Round(time.Minute).UTC())
		}
		return all
	}
	want := slices.Repeat([]time.Time{now.Add(25 * time.Hour)}, 4)

	h := newHandler(t, client, redislog.WithRetention(24*time.Hour))
	logAt(h, now.Add(-time.Hour), "before")
	logAt(h, now, "rotates")
	check(t, "after rotation", want, deadlines())

	redistest.Must(client.Del(t.Context(), common).Result())
	logAt(newHandler(t, client), now, "makes the set again, with a longer retention")
	check(t, "after a later write", want, deadlines())
}

func TestRotationThatLosesItsWatchIsRetried(t *testing.T) {
	onBothServers(t, func(t *testing.T, client *redis.Client) {
		now := redistest.ThisHour()
		rival := newHandler(t, client)
		logAt(rival, now.Add(-time.Hour), "old")

		attempts := 0
		hooked := redis.NewClient(&redis.Options{Addr: client.Options().Addr})
		defer hooked.Close()
		hooked.AddHook(redistest.AroundWrite(func(_ []redis.Cmder, send func() error) error {
			if attempts++; attempts == 1 {
				done := make(chan struct{})
				go func() { logAt(rival, now, "rival"); close(done) }()
				<-done
			}
			return send()
		}))
		logAt(newHandler(t, hooked), now, "ours")

		check(t, "attempts", 2, attempts)
		check(t, "keys", hours{label(now), tally{"rival": 1, "ours": 1}, label(now.Add(-time.Hour)), tally{"old": 1}}, hoursOf(client, common))
		check(t, "lines", []string{"ours", "rival", "old"}, messages(client, "recent:app:info"))
	})
}

func TestEightHandlersCrossAnHourTogether(t *testing.T) {
	now := redistest.ThisHour()
	server := redistest.Start(t)
	var wg sync.WaitGroup
	for range 8 {
		h := newHandler(t, server.Client())
		logAt(h, now.Add(-time.Hour), "before")
		wg.Go(func() {
			for range 199 {
				logAt(h, now.Add(-time.Hour), "before")
			}
			for range 200 {
				logAt(h, now, "after")
			}
		})
	}
	wg.Wait()

	client := server.Client()
	check(t, "keys", hours{label(now), tally{"after": 1600}, label(now.Add(-time.Hour)), tally{"before": 1600}}, hoursOf(client, common))
	if stats := client.Info(t.Context(), "commandstats").Val(); !strings.Contains(stats, "cmdstat_rename:calls=1,") {
		t.Errorf("want one RENAME:\n%s", stats)
	}
}

func TestRedisClockDecidesTheHour(t *testing.T) {
	server, client := redistest.Mini(t)
	h := newHandler(t, client)
	eleven := time.Date(2040, 5, 6, 11, 0, 0, 0, time.UTC)

	server.SetTime(eleven.Add(-time.Second))
	slog.New(h).Info("in 2040 this is an old record")
	logAt(h, eleven, "early")
	server.SetTime(eleven)
	logAt(h, eleven, "on time")
	check(t, "keys", hours{"2040-05-06T11:00:00", tally{"on time": 1}, "2040-05-06T10:00:00", tally{"early": 1}}, hoursOf(client, common))
}
