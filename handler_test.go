package redislog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// modes are the two ways of delivery, which must store the same.
var modes = map[string]redislog.Option{
	"default":  redislog.WithBuffering(0),
	"buffered": redislog.WithBuffering(time.Hour),
}

func TestSlogtest(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			_, client := redistest.Mini(t)
			var h *redislog.Handler
			slogtest.Run(t, func(t *testing.T) slog.Handler {
				h = newHandler(t, client, mode)
				return h
			}, func(t *testing.T) map[string]any {
				flush(t, h)
				return parse(redistest.Must(client.LPop(t.Context(), "recent:app:info").Result()))
			})
		})
	}
}

type valuer struct{ value slog.Value }

func (v valuer) LogValue() slog.Value { return v.value }

func randomAttrs(rng *rand.Rand, depth int) []slog.Attr {
	texts := []string{"", "a", "msg", "time", "secret", "q\"\\\n", "<é世\u2028>", "\xff"}
	text := func() string { return texts[rng.IntN(len(texts))] }
	attrs := make([]slog.Attr, rng.IntN(8>>depth+1))
	for i := range attrs {
		values := []any{
			text(), rng.Int64(), rng.Uint64(), rng.NormFloat64(), math.NaN(), true, nil,
			time.Duration(rng.Int64()), time.Unix(rng.Int64N(1e10), rng.Int64N(1e9)),
			errors.New(text()), fmt.Errorf("read: %w", io.EOF), []byte(text()),
			json.RawMessage(text()), json.RawMessage(`{ "a":"<" }`), &slog.Source{File: text()}, slog.LevelWarn, panicker{}, secretError{},
			time.Unix(rng.Int64N(1e12), 0).In(time.FixedZone("", rng.IntN(5e4))), strings.Repeat("x", 1100), map[string]int{text(): 1}, struct{ A []string }{[]string{text()}}, valuer{slog.StringValue(text())}, valuer{slog.GroupValue()},
		}
		attrs[i] = slog.Any(text(), values[rng.IntN(len(values))])
		if rng.IntN(8) == 0 {
			attrs[i].Value = slog.GroupValue(randomAttrs(rng, depth+1)...)
		}
	}
	return attrs
}

func TestLinesAreThoseOfJSONHandler(t *testing.T) {
	replace := func(groups []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case "secret", slog.TimeKey:
			return slog.Attr{}
		case "a", slog.MessageKey:
			return slog.String(a.Key+"!", strings.Join(groups, ".")+a.Value.Kind().String())
		}
		return a
	}
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 1))
		_, client := redistest.Mini(t)
		var jsonOpts slog.HandlerOptions
		opts := []redislog.Option{redislog.WithBuffering(time.Duration(seed&1) * time.Hour)}
		if seed&2 != 0 {
			jsonOpts.AddSource, opts = true, append(opts, redislog.WithSource())
		}
		if seed&4 != 0 {
			jsonOpts.ReplaceAttr, opts = replace, append(opts, redislog.WithReplaceAttr(replace))
		}
		var want redistest.Buffer
		h := newHandler(t, client, opts...)
		family := []slog.Handler{slog.NewMultiHandler(h, slog.NewJSONHandler(&want, &jsonOpts))}
		for range 150 {
			switch parent := family[rng.IntN(len(family))]; rng.IntN(6) {
			case 0:
				family = append(family, parent.WithAttrs(randomAttrs(rng, 1)))
			case 1:
				family = append(family, parent.WithGroup(fmt.Sprint("g", rng.IntN(3))))
			default:
				slog.New(parent).LogAttrs(t.Context(), slog.Level(rng.IntN(4)), "m\t<&>", randomAttrs(rng, rng.IntN(3))...)
			}
		}
		flush(t, h)
		newest := want.Lines()
		slices.Reverse(newest)
		check(t, fmt.Sprint("lines of seed ", seed), newest[:min(100, len(newest))], lines(client, "recent:app:info"))
	}
}

func TestMessagesAreCounted(t *testing.T) {
	onBothServers(t, func(t *testing.T, client *redis.Client) {
		redistest.ThisHour()
		logger := slog.New(newHandler(t, client))
		want := tally{}
		for n := 1; n <= 5; n++ {
			message := fmt.Sprint("message-", n)
			want[message] = n
			for i := range n {
				logger.Info(message, "i", i)
			}
		}
		check(t, "counts", want, scores(client, "common:app:info"))
	})
}

func TestListKeepsTheNewestLines(t *testing.T) {
	onBothServers(t, func(t *testing.T, client *redis.Client) {
		logger := slog.New(newHandler(t, client))
		var want []string
		for i := range 250 {
			logger.Info(fmt.Sprint(i))
			want = slices.Insert(want, 0, fmt.Sprint(i))
		}
		check(t, "list", want[:100], messages(client, "recent:app:info"))
	})
}

func TestSeverities(t *testing.T) {
	_, client := redistest.Mini(t)
	logger := slog.New(newHandler(t, client))
	for level := slog.Level(16); level >= -8; level-- {
		if level%2 == 0 || level == -1 || level == 11 {
			logger.Log(t.Context(), level, fmt.Sprint(int(level)))
		}
	}
	for severity, want := range map[string]string{
		"debug": "-8 -6 -4 -2 -1", "info": "0 2", "warning": "4 6", "error": "8 10 11", "critical": "12 14 16",
	} {
		check(t, severity, want, strings.Join(messages(client, "recent:app:"+severity), " "))
	}
}

func TestLevel(t *testing.T) {
	var level slog.LevelVar
	plain, dynamic := redislog.NewHandler(nil), redislog.NewHandler(nil, redislog.WithLevel(&level))
	level.Set(slog.LevelWarn)
	check(t, "enabled", []bool{false, true, false, true}, []bool{
		plain.Enabled(t.Context(), slog.LevelDebug), plain.Enabled(t.Context(), slog.LevelInfo),
		dynamic.Enabled(t.Context(), slog.LevelInfo), dynamic.Enabled(t.Context(), slog.LevelWarn),
	})
}

func TestOptionsAreClamped(t *testing.T) {
	server, client := redistest.Mini(t)
	h := newHandler(t, client, nil, redislog.WithName(""), redislog.WithLevel(nil), redislog.WithFallback(nil),
		redislog.WithRecentLimit(-1), redislog.WithRetention(-1), redislog.WithBuffering(-1), redislog.WithTimeout(-1),
		redislog.WithReplaceAttr(nil), redislog.WithGroupBy(nil))
	slog.New(h).Info("first")
	slog.New(h).Info("second")
	flush(t, h)
	key := "recent:" + filepath.Base(os.Args[0]) + ":info"
	check(t, "shortest list", []string{"second"}, messages(client, key))
	check(t, "shortest retention", time.Hour, server.TTL(key))

	h = newHandler(t, client, redislog.WithRecentLimit(math.MaxInt), redislog.WithRetention(math.MaxInt64),
		redislog.WithBuffering(math.MaxInt64), redislog.WithTimeout(math.MaxInt64))
	for range 1200 {
		slog.New(h).Info("again")
	}
	flush(t, h)
	check(t, "longest list", 1000, len(lines(client, "recent:app:info")))
	check(t, "longest retention", 10*365*24*time.Hour, server.TTL("recent:app:info"))
}

type hidden struct{ Text string }

func (hidden) MarshalJSON() ([]byte, error) { return []byte(`"hidden"`), nil }

func TestRedactionHoldsInEveryKey(t *testing.T) {
	for counted, replacement := range map[string]slog.Attr{
		"redacted": slog.String("text", "redacted"),
		"resolved": slog.Any("msg", valuer{slog.StringValue("resolved")}),
		"hidden":   slog.Any("msg", hidden{"hunter2"}),
		"":         {},
	} {
		server, client := redistest.Mini(t)
		replace := redislog.WithReplaceAttr(func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.MessageKey {
				return replacement
			}
			return a
		})
		grouped := redislog.WithGroupBy(func(r slog.Record) string { return "by " + r.Message })
		slog.New(newHandler(t, client, replace)).Info("hunter2")
		slog.New(newHandler(t, client, replace, grouped)).Warn("hunter2")

		check(t, "counts", tally{counted: 1}, scores(client, "common:app:info"))
		check(t, "grouped counts", tally{"by " + counted: 1}, scores(client, "common:app:warning"))
		if dump := server.Dump(); strings.Contains(dump, "hunter2") {
			t.Errorf("the secret is in Redis:\n%s", dump)
		}
	}
}

func TestMaskVariablesGroupsCountsAndKeepsLines(t *testing.T) {
	redistest.ThisHour()
	_, client := redistest.Mini(t)
	logger := slog.NewLogLogger(newHandler(t, client, redislog.WithGroupBy(redislog.MaskVariables)), slog.LevelInfo)
	logger.Printf("order %d: HTTP %d", 17, 500)
	logger.Printf("order %d: HTTP %d", 18, 500)
	logger.Printf("order %d: HTTP %d", 19, 404)
	check(t, "counts", tally{"order <*>: HTTP 500": 2, "order <*>: HTTP 404": 1}, scores(client, "common:app:info"))
	check(t, "newest line", "order 19: HTTP 404", messages(client, "recent:app:info")[0])
}

var level slog.LevelVar // of the program that ends

// endings are the ways a program ends with no deferred call run.
var endings = map[string]func(){
	"exit":      func() { slog.Error("last"); os.Exit(1) },
	"panic":     func() { slog.Error("last"); panic("stop") },
	"log.Fatal": func() { log.Fatal("last") },
	"log.Panic": func() { log.Panicf("last") },
	"Fatalln":   func() { slog.NewLogLogger(slog.Default().Handler(), slog.LevelInfo).Fatalln("last") },
	"wrapped": func() {
		slog.SetDefault(slog.New(slog.NewMultiHandler(slog.Default().Handler())).With("a", 1))
		log.Fatalf("last")
	},
	"same site": func() {
		log.SetFlags(log.Lshortfile)
		slog.SetDefault(slog.Default())
		for _, printf := range []func(string, ...any){log.Printf, log.Fatalf} {
			printf("last")
		}
	},
	"above Info": func() {
		level.Set(slog.LevelWarn)
		log.Print("disabled")
		log.Fatal("last")
	},
	"log at Debug": func() {
		level.Set(slog.LevelInfo)
		slog.SetLogLoggerLevel(slog.LevelDebug)
		log.Print("disabled")
		log.Fatal("last")
	},
	"log at Warn": func() {
		level.Set(slog.LevelError)
		slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn).Fatal("last")
	},
	"info, exit": func() { slog.Info("last"); os.Exit(1) },
}

func TestLastLineSurvivesTheProcess(t *testing.T) {
	if addr := os.Getenv("ENDING_ADDR"); addr != "" {
		slog.SetDefault(slog.New(newHandler(t, redis.NewClient(&redis.Options{Addr: addr}), modes[os.Getenv("MODE")], redislog.WithLevel(&level))))
		slog.Warn("before")
		endings[os.Getenv("ENDING")]()
	}
	for mode := range modes {
		for ending := range endings {
			if mode == "buffered" && ending == "info, exit" {
				continue // the price of buffering
			}
			t.Run(mode+"/"+ending, func(t *testing.T) {
				server, client := redistest.Mini(t)
				child := exec.Command(os.Args[0], "-test.run=^TestLastLineSurvivesTheProcess$")
				child.Env = append(os.Environ(), "ENDING_ADDR="+server.Addr(), "MODE="+mode, "ENDING="+ending)
				terminal, err := child.CombinedOutput()
				if err == nil {
					t.Error("the program ended normally")
				}
				want := map[string]string{"exit": "error", "panic": "error", "info, exit": "info", "same site": "info critical"}[ending]
				if want == "" {
					want = "critical"
				}
				var got []string
				for _, severity := range []string{"info", "error", "critical"} {
					for _, message := range messages(client, "recent:app:"+severity) {
						check(t, "message", "last", message)
						got = append(got, severity)
					}
				}
				check(t, "severities", want, strings.Join(got, " "))
				check(t, "the line before", []string{"before"}, messages(client, "recent:app:warning"))
				check(t, "lines on the terminal", strings.Count(want, "critical"), bytes.Count(terminal, []byte(`"msg":"last"`)))
			})
		}
	}
}

func TestPanicDuringAnOutageSaysWhyItIsOnTheFallback(t *testing.T) {
	server, client := redistest.Mini(t)
	server.Close()
	var fallback redistest.Buffer
	h := redislog.NewHandler(client, redislog.WithTimeout(10*time.Millisecond), redislog.WithFallback(&fallback))
	defer func() {
		_ = recover()
		if got := fallback.String(); !strings.Contains(got, `"last"`) || !strings.Contains(got, `"cause"`) {
			t.Errorf("the fallback has %q", got)
		}
		client.Close()
		redistest.Eventually(t, "the retries to end", func() bool { return handlerGoroutines() == 0 })
	}()
	slog.NewLogLogger(h, slog.LevelInfo).Panic("last")
}

func TestEndedContextStillLogs(t *testing.T) {
	_, client := redistest.Mini(t)
	logger := slog.New(newHandler(t, client))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expired, cancel := context.WithTimeout(t.Context(), -1)
	defer cancel()
	logger.InfoContext(cancelled, "cancelled")
	logger.InfoContext(expired, "expired")
	check(t, "list", []string{"expired", "cancelled"}, messages(client, "recent:app:info"))
}

type panicker struct{}

func (panicker) MarshalJSON() ([]byte, error) { panic("boom") }

func TestAwkwardRecordsAreStored(t *testing.T) {
	onBothServers(t, func(t *testing.T, client *redis.Client) {
		redistest.ThisHour()
		logger := slog.New(newHandler(t, client))
		for _, tc := range []struct {
			message string
			value   any
			want    string
		}{
			{"wrapped", fmt.Errorf("load: %w", io.EOF), `"wrapped","v":"load: EOF"}`},
			{"typed nil", (*os.PathError)(nil), `"typed nil","v":"<nil>"}`},
			{"panic", panicker{}, `"panic","v":"!PANIC: boom"}`},
			{"bad \xff", "\xfe", `"bad \ufffd","v":"\ufffd"}`},
			{"two\r\nlines", "a\nb", `"two\r\nlines","v":"a\nb"}`},
			{"", 1, `"","v":1}`},
		} {
			logger.Info(tc.message, "v", tc.value)
			_, got, _ := strings.Cut(lines(client, "recent:app:info")[0], `"msg":`)
			check(t, "line", tc.want, got)
			check(t, "count", 1, scores(client, "common:app:info")[tc.message])
		}
	})
}

// logsWhenMarshaled would deadlock a handler that formats under a lock.
type logsWhenMarshaled struct{ logger *slog.Logger }

func (l logsWhenMarshaled) MarshalJSON() ([]byte, error) {
	l.logger.Info("inner")
	return []byte("1"), nil
}

func TestUserCodeMayLog(t *testing.T) {
	for _, mode := range modes {
		_, client := redistest.Mini(t)
		h := newHandler(t, client, mode)
		slog.New(h).Info("outer", "v", logsWhenMarshaled{slog.New(h)})
		flush(t, h)
		check(t, "list", []string{"outer", "inner"}, messages(client, "recent:app:info"))
	}
}

func TestCloseWhileLogging(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			redistest.ThisHour()
			_, client := redistest.Mini(t)
			var fallback redistest.Buffer
			h := newHandler(t, client, mode, redislog.WithFallback(&fallback))
			var loggers, closers sync.WaitGroup
			for range 8 {
				loggers.Go(func() {
					for h.Stats().Dropped < 100 {
						slog.New(h).Info("busy")
						runtime.Gosched()
					}
				})
			}
			redistest.Eventually(t, "some records", func() bool { return h.Stats().Accepted > 100 })
			for range 2 {
				closers.Go(func() { check(t, "Close", nil, h.Close(t.Context())) })
			}
			closers.Wait()
			loggers.Wait()

			check(t, "Close again", nil, h.Close(t.Context()))
			written, dropped := uint64(scores(client, "common:app:info")["busy"]), uint64(len(fallback.Lines()))
			check(t, "stats", redislog.Stats{Accepted: written + dropped, Written: written, Dropped: dropped}, h.Stats())
			if h.Flush(t.Context()) == nil {
				t.Error("Flush returned nil, though records were dropped")
			}
			check(t, "Flush, once the loss has been reported", nil, h.Flush(t.Context()))
			check(t, "the client", nil, client.Ping(t.Context()).Err())
		})
	}
}

func TestNoGoroutineIsLeft(t *testing.T) {
	_, client := redistest.Mini(t)
	none := func() bool { return handlerGoroutines() == 0 }

	buffered := newHandler(t, client, modes["buffered"])
	slog.New(buffered).Info("held")
	if none() {
		t.Fatal("no goroutine is waiting to write the record")
	}
	check(t, "Close", nil, buffered.Close(t.Context()))
	redistest.Eventually(t, "a closed handler's goroutine to return", none)

	for range 100 {
		slog.New(redislog.NewHandler(client)).Info("never closed")
	}
	redistest.Eventually(t, "idle handlers' goroutines to return", none)
	pool := client.PoolStats()
	check(t, "connections in use", 0, pool.TotalConns-pool.IdleConns)
}

func TestOverlappingCallsShareATransaction(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr})
	defer client.Close()
	logger := slog.New(newHandler(t, client))
	logger.Info("warm up")
	proxy.SetDelay(20 * time.Millisecond)
	proxy.Record()
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() { logger.Info("together") })
	}
	wg.Wait()

	pushes, inMulti := 0, false
	for _, cmd := range proxy.Commands() {
		inMulti = cmd[0] == "multi" || inMulti && cmd[0] != "exec"
		if (cmd[0] == "lpush" || cmd[0] == "zincrby") && !inMulti {
			t.Errorf("%v is outside a transaction", cmd)
		}
		if cmd[0] == "lpush" {
			pushes++
		}
	}
	if pushes == 0 || pushes > 10 {
		t.Errorf("50 overlapping calls took %d transactions", pushes)
	}
}

func TestBufferingStoresTheSame(t *testing.T) {
	server := redistest.Start(t)
	client, now := server.Client(), redistest.ThisHour()
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 2))
		limit := redislog.WithRecentLimit(1 + rng.IntN(150))
		direct := newHandler(t, client, limit, redislog.WithName(fmt.Sprint("direct", seed)))
		buffered := newHandler(t, client, limit, redislog.WithName(fmt.Sprint("buffered", seed)), modes["buffered"])
		both := slog.NewMultiHandler(direct, buffered)
		for i := range 600 {
			// The hours advance, with late records and some from the future.
			at := now.Add(time.Duration(i/100-4-rng.IntN(3)*rng.IntN(2)) * time.Hour)
			level := slog.Level(rng.IntN(12) - 4)
			if rng.IntN(150) == 0 {
				level += 8
			}
			r := slog.NewRecord(at, level, fmt.Sprint("message ", rng.IntN(1+rng.IntN(50))), 0)
			r.AddAttrs(randomAttrs(rng, 2)...)
			both.Handle(t.Context(), r)
		}
		flush(t, buffered)
		for _, severity := range []string{"debug", "info", "warning", "error", "critical"} {
			want, got := fmt.Sprint("direct", seed, ":", severity), fmt.Sprint("buffered", seed, ":", severity)
			check(t, got, lines(client, "recent:"+want), lines(client, "recent:"+got))
			check(t, got, hoursOf(client, "common:"+want), hoursOf(client, "common:"+got))
		}
	}
}

func TestBufferedRecordsArriveUnaided(t *testing.T) {
	_, client := redistest.Mini(t)
	slog.New(newHandler(t, client, redislog.WithBuffering(5*time.Millisecond))).Info("soon")
	redistest.Eventually(t, "the line", func() bool { return len(lines(client, "recent:app:info")) == 1 })
}

func TestBufferedCallsBelowErrorDoNotWait(t *testing.T) {
	_, client := redistest.Mini(t)
	h := newHandler(t, client, modes["buffered"])
	slog.New(h).Warn("held")
	slog.NewLogLogger(h, slog.LevelInfo).Print("held")
	check(t, "before an error", redislog.Stats{Accepted: 2, Pending: 2}, h.Stats())
	slog.New(h).Error("urgent")
	check(t, "after it", redislog.Stats{Accepted: 3, Written: 3}, h.Stats())
}

func TestWaitLevel(t *testing.T) {
	for level, written := range map[slog.Level][]uint64{slog.LevelWarn: {0, 2, 3, 4}, redislog.LevelCritical: {0, 0, 0, 4}} {
		_, client := redistest.Mini(t)
		h := newHandler(t, client, modes["buffered"], redislog.WithWaitLevel(level))
		for i, want := range written {
			slog.New(h).Log(t.Context(), slog.Level(4*i), "hello")
			check(t, fmt.Sprint("written, waiting from ", level), want, h.Stats().Written)
		}
	}
}

type changing struct{ text string }

func (c *changing) Error() string { return c.text }

type changingValuer struct{ *changing }

func (c changingValuer) LogValue() slog.Value { return slog.StringValue(c.text) }

func TestBufferedValuesAreThoseOfTheCall(t *testing.T) {
	_, client := redistest.Mini(t)
	h := newHandler(t, client, modes["buffered"])
	m, s, err := map[string]string{"k": "then"}, []string{"then"}, &changing{"then"}
	group := []slog.Attr{slog.String("k", "then")}
	values := []any{m, s, &s[0], err, changingValuer{err}, errors.Join(err), fmt.Errorf("%w", err), slog.GroupValue(group...)}
	for i, v := range values {
		slog.New(h).Info(fmt.Sprint(i), "v", v)
	}
	m["k"], s[0], err.text, group[0] = "later", "later", "later", slog.String("k", "later")
	flush(t, h)
	check(t, "lines with the old value", len(values), strings.Count(strings.Join(lines(client, "recent:app:info"), ""), "then"))
}

func TestFailedBufferGoesToTheFallback(t *testing.T) {
	redistest.ThisHour()
	server, client := redistest.Mini(t)
	var fallback redistest.Buffer
	h := newHandler(t, client, modes["buffered"], redislog.WithRecentLimit(3),
		redislog.WithTimeout(50*time.Millisecond), redislog.WithFallback(&fallback))
	logger := slog.New(h)
	server.SetError("ERR out of order")
	for i := range 10 {
		logger.Info(fmt.Sprint(i))
	}
	logger.Error("urgent")
	logger.Info("later")

	var got []string
	for _, line := range fallback.Lines() {
		if fields := parse(line); fields["superseded"] != nil {
			got = append(got, fmt.Sprint("superseded ", fields["superseded"]))
		} else if message := fields["msg"].(string); !strings.HasPrefix(message, "redislog:") {
			got = append(got, message)
		}
	}
	check(t, "fallback", []string{"7", "8", "9", "superseded 7", "urgent", "later"}, got)

	server.SetError("")
	flush(t, h)
	check(t, "messages counted after recovery", 11, len(scores(client, "common:app:info")))
}

func TestBufferedCallDoesNotAllocate(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector a sync.Pool drops what it is given")
	}
	_, client := redistest.Mini(t)
	logger, err := slog.New(newHandler(t, client, modes["buffered"], redislog.WithLevel(nil))), errors.New("failed on 10.0.0.7")
	group := slog.Group("req", "path", "/", "at", time.Now())
	check(t, "allocations", 0, testing.AllocsPerRun(1000, func() {
		logger.LogAttrs(context.Background(), slog.LevelInfo, "held", slog.Int("n", 1), slog.Any("err", err))
		logger.LogAttrs(context.Background(), slog.LevelWarn, "held", group, slog.Any("err", err))
		logger.Debug("disabled")
	}))
}

func TestNilClientIsReported(t *testing.T) {
	var fallback bytes.Buffer
	h := redislog.NewHandler(nil, redislog.WithTimeout(20*time.Millisecond), redislog.WithFallback(&fallback))
	slog.New(h).Info("not lost")
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if err := h.Close(ctx); err == nil || !strings.Contains(fallback.String(), "not lost") {
		t.Errorf("Close returned %v, and the fallback has %q", err, &fallback)
	}
}
