package faulttest

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// The original is kept back while its retry, many more writes and Close go by.
func TestOriginalThatArrivesLongAfterItsRetryCountsOnce(t *testing.T) {
	t.Parallel()
	redistest.ThisHour()
	server := redistest.Start(t)
	admin, client := server.Client(), server.Client()
	var original []redis.Cmder
	var keepNext atomic.Bool
	client.AddHook(redistest.AroundWrite(func(cmds []redis.Cmder, send func() error) error {
		if keepNext.Swap(false) {
			original = cmds
			return context.DeadlineExceeded
		}
		return send()
	}))
	a, now := newApp(t, client, patient), time.Now().UTC().Truncate(time.Hour)
	a.log(slog.LevelInfo, now)
	keepNext.Store(true)
	a.logMany(50, now, slog.LevelInfo)
	check(t, "Close", nil, a.Close(t.Context()))

	pipe := admin.Pipeline()
	var exec *redis.Cmd
	for _, cmd := range original {
		exec = pipe.Do(t.Context(), cmd.Args()...)
	}
	pipe.Exec(t.Context())
	check(t, "the original's EXEC was refused", true, exec.Err() == redis.Nil)
	a.checkStored(admin, 1)
}

func TestHookThatSendsAPipelineTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	redistest.ThisHour()
	server := redistest.Start(t)
	client := server.Client()
	a, now := newApp(t, client, patient), time.Now().UTC().Truncate(time.Hour)
	a.log(slog.LevelInfo, now)
	client.AddHook(redistest.AroundWrite(func(cmds []redis.Cmder, send func() error) error {
		if cmds[0].Name() != "multi" { // a transaction of go-redis's own has no fence
			send()
		}
		return send()
	}))
	a.logMany(5, now, slog.LevelInfo)
	a.checkStored(server.Client(), 1)
}

func TestWriteDelayedAcrossTheHourCountsInItsOwn(t *testing.T) {
	t.Parallel()
	server, admin := redistest.Mini(t)
	next := earlier.Add(time.Hour)
	server.SetTime(next.Add(-time.Minute))
	rival := newApp(t, admin, patient)
	client := connect(t, redis.Options{Addr: server.Addr()})
	a := newApp(t, client, patient)
	a.journal = rival.journal
	a.log(slog.LevelInfo, earlier)

	var delayed atomic.Bool
	client.AddHook(redistest.AroundWrite(func(_ []redis.Cmder, send func() error) error {
		if !delayed.Swap(true) {
			server.SetTime(next)
			done := make(chan int)
			go func() { done <- rival.log(slog.LevelInfo, next) }()
			<-done
		}
		return send()
	}))
	a.log(slog.LevelInfo, earlier)
	check(t, "in Redis", a.expected(slog.LevelInfo, 1, 100), read(admin, slog.LevelInfo), anyOrder)
	check(t, "Stats", redislog.Stats{Accepted: 2, Written: 2}, a.Stats())
}

func TestKeysLostBetweenTwoWritesAreRepairedBeforeTheCallReturns(t *testing.T) {
	t.Parallel()
	for lost, kept := range map[string]int{"flushall": 1, "del common:app:info:start": 2, "del common:app:info": 1, "set common:app:info:start junk": 2} {
		t.Run(lost, func(t *testing.T) {
			now, admin := redistest.ThisHour(), redistest.Start(t).Client()
			a := newApp(t, admin, patient)
			a.log(slog.LevelInfo, now)
			do(admin, lost)
			a.log(slog.LevelInfo, now)
			check(t, "counts", a.expected(slog.LevelInfo, 3-kept, 0).Counts, read(admin, slog.LevelInfo).Counts)
			checkAllExpire(t, admin)
		})
	}
}

// A blocked is a fallback that takes nothing until it is closed.
type blocked chan struct{}

func (b blocked) Write(p []byte) (int, error) { <-b; return len(p), nil }

func TestBlockedFallbackHoldsUpOnlyItsOwnLines(t *testing.T) {
	t.Parallel()
	inBothModes(t, "", func(t *testing.T, mode redislog.Option) {
		admin, fallback := redistest.Start(t).Client(), make(blocked)
		a := newApp(t, admin, mode, redislog.WithFallback(fallback))
		do(admin, "config set maxmemory 1")
		returned := make(chan int)
		go func() { returned <- a.log(slog.LevelError, later) }()
		redistest.Eventually(t, "the timeout", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 2*timeout)
			defer cancel()
			return a.Flush(ctx) != nil
		})

		do(admin, "config set maxmemory 0")
		a.flush()
		a.logMany(5, later, levels...)
		check(t, "Close", nil, a.Close(t.Context()))
		a.checkStored(admin, 1)
		close(fallback)
		<-returned
	})
}

func TestNoticesCanGoElsewhere(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "--requirepass", "secret")
	var notices redistest.Buffer
	a := newApp(t, connect(t, redis.Options{Addr: server.Addr, Password: "wrong"}), redislog.WithFallback(nil), redislog.WithNotices(&notices))
	a.log(slog.LevelError, later)
	redistest.Eventually(t, "the cause", func() bool { return strings.Contains(notices.String(), "WRONGPASS") })
	check(t, "records among the notices", 0, strings.Count(notices.String(), `"id"`))
}

func TestErrorLoggedForOurOwnConnectionReachesTheFallback(t *testing.T) {
	t.Parallel()
	var a *app
	a = newApp(t, connect(t, redis.Options{
		Addr: redistest.Start(t).Addr,
		CredentialsProviderContext: func(ctx context.Context) (string, string, error) {
			slog.New(a).InfoContext(ctx, "fetching a token")
			slog.New(a).ErrorContext(ctx, "the token is about to expire")
			return "", "", nil
		},
	}), patient)
	a.log(slog.LevelInfo, later)
	checkMentions(t, "the fallback", a.fallback.String(), "about to expire")
	check(t, "lines below Warn on it", 0, strings.Count(a.fallback.String(), "fetching"))
	check(t, "Stats", redislog.Stats{Accepted: 1, Written: 1}, a.Stats())
}
