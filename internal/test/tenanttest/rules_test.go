package tenanttest

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

var forbidden = []string{
	"keys", "monitor", "flushall", "flushdb", "save", "bgsave", "bgrewriteaof", "config", "select",
	"eval", "evalsha", "script", "fcall", "function",
}

// audited starts a server, and returns a client whose commands are recorded, one
// whose commands are not, and a function that checks all commands and keys.
func audited(t *testing.T) (client, admin *redis.Client, audit func()) {
	redistest.ThisHour()
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	proxy.Record()
	admin = server.Client()
	// One connection keeps each transaction in one piece in the recording.
	return connect(t, redis.Options{Addr: proxy.Addr, PoolSize: 1, PipelinePoolSize: -1}), admin, func() {
		t.Helper()
		auditCommands(t, proxy.Commands())
		auditKeys(t, admin)
	}
}

func auditCommands(t *testing.T, commands [][]string) {
	t.Helper()
	// Enough to replace a full list, two full sets and the examples at once.
	const maxTxCommands, maxTxBytes = 8 * maxElements, 16 << 20
	var txCommands, txBytes, mostCommands, mostBytes int
	for _, args := range commands {
		name := strings.ToLower(args[0])
		if slices.Contains(forbidden, name) {
			t.Errorf("%s was sent", name)
		}
		if len(args) > 2+2*maxElements {
			t.Errorf("%s has %d arguments", name, len(args))
		}
		if name == "lrange" || name == "zrange" || name == "zrevrange" {
			if stop := redistest.Must(strconv.Atoi(args[3])); stop < 0 || stop >= maxElements {
				t.Errorf("%q is unbounded", args)
			}
		}
		for _, arg := range args {
			if txBytes += len(arg); len(arg) > maxValueBytes {
				t.Errorf("%s has an argument of %d bytes", name, len(arg))
			}
		}
		switch txCommands++; name {
		case "multi":
			txCommands, txBytes = 0, 0
		case "exec":
			mostCommands, mostBytes = max(mostCommands, txCommands), max(mostBytes, txBytes)
		}
	}
	t.Logf("the largest transactions had %d commands and %d bytes", mostCommands, mostBytes)
	if mostCommands == 0 || mostCommands > maxTxCommands || mostBytes > maxTxBytes {
		t.Errorf("want transactions of 1 to %d commands and at most %d bytes", maxTxCommands, maxTxBytes)
	}
}

func TestHugeRecordsAreCut(t *testing.T) {
	t.Parallel()
	huge := strings.Repeat("x", 10<<20)
	var many []any
	for i := range 10_000 {
		many = append(many, slog.Int(numbered("attr", i), i))
	}
	inBothModes(t, func(t *testing.T, m mode) {
		client, admin, audit := audited(t)
		h := m.handler(t, client)
		logger := slog.New(h)
		logger.Info(huge+"a", "id", 7)
		logger.Info(huge+"b", "id", 7)
		logger.Info(strings.Repeat("\x00\"é\xff", 10_000), "id", 7) // grows when it is escaped
		logger.Info("huge value", "body", huge, "id", 7)
		logger.Info("huge key", huge, 1, "id", 7)
		logger.With("id", 7).Info("many attributes", many...)
		logger.With("id", 7).With(many...).WithGroup(huge).Info("huge logger", "a", 1)
		flush(t, h)
		audit()

		lines := redistest.Must(admin.LRange(t.Context(), "recent:app:info", 0, -1).Result())
		check(t, "lines", 7, len(lines))
		check(t, "distinct messages", 7, len(scores(admin, common)))
		for _, line := range lines {
			var got struct {
				Time          time.Time
				Level, Msg    string
				ID, Truncated int
			}
			err := json.Unmarshal([]byte(line), &got)
			if err != nil || got.Time.IsZero() || got.Level != "INFO" || got.Msg == "" || got.ID != 7 || got.Truncated <= maxValueBytes {
				t.Errorf("a cut line lacks its time, level, message, short attribute or mark (%v): %.200s", err, line)
			}
		}
	})
}

func TestHostileNamesMakePlainKeys(t *testing.T) {
	t.Parallel()
	client, admin, audit := audited(t)
	names := []string{
		"a b\tc\u00a0d\u2028e", "x\r\nFLUSHALL\r\n", `"quoted" 'twice'`, "{tag}", "}{", "\x00\x1b[31m\x7f\u202e", "\xff\xfe!",
		strings.Repeat("n", 1<<20) + "1", strings.Repeat("n", 1<<20) + "2", strings.Repeat("é", 100),
	}
	for _, name := range names {
		h := waiting.handler(t, client, redislog.WithName(name))
		slog.New(h).Info("hello")
		check(t, "Close", nil, h.Close(t.Context()))
	}
	audit()
	plain := regexp.MustCompile(`^(recent|common|rlog):[^\pZ\pC"'{}\x{FFFD}]+$`)
	for _, key := range redistest.Must(admin.Keys(t.Context(), "*").Result()) {
		if !plain.MatchString(key) || len(key) > 64+len("common::critical:pstart") {
			t.Errorf("key %q is not plain and short", key)
		}
	}
	check(t, "lists", len(names), len(redistest.Must(admin.Keys(t.Context(), "recent:*").Result())))
}

func TestLargestBacklogIsWrittenInBoundedTransactions(t *testing.T) {
	t.Parallel()
	client, admin, audit := audited(t)
	h := buffered.handler(t, client, redislog.WithBuffering(time.Hour), redislog.WithRecentLimit(1<<30), redislog.WithLevel(slog.LevelDebug))
	now, padding := redistest.ThisHour(), strings.Repeat("x", maxValueBytes)
	for round, length := range []int{0, maxValueBytes} { // the second round finds full sets
		for _, level := range []slog.Level{slog.LevelDebug, slog.LevelInfo} {
			for i := range 2 * maxElements {
				at, message := now.Add(time.Duration(i/maxElements-1)*time.Hour), numbered(strconv.Itoa(round), i)+padding[:length]
				for range 1 + round*(i%maxElements/900) {
					h.Handle(t.Context(), slog.NewRecord(at, level, message, 0))
				}
			}
		}
		flush(t, h)
		audit()
	}
	check(t, "lines", maxElements, admin.LLen(t.Context(), "recent:app:info").Val())
}

func TestListOfNamesIsBounded(t *testing.T) {
	t.Parallel()
	client, admin, audit := audited(t)
	var stale []redis.Z
	for i := range maxElements {
		stale = append(stale, redis.Z{Score: float64(i), Member: numbered("name", i)})
	}
	redistest.Must(admin.ZAdd(t.Context(), "rlog:names", stale...).Result())
	slog.New(waiting.handler(t, client)).Info("hello")
	redistest.Eventually(t, "the name to be listed", func() bool { return scores(admin, "rlog:names")["app"] > 0 })
	audit()
}

// SET and ZUNIONSTORE clear a TTL, and RENAME carries one over.
func TestKeysKeepATTLThroughEveryRepair(t *testing.T) {
	t.Parallel()
	client, now := redistest.Start(t).Client(), redistest.ThisHour()
	ctx, offsets := t.Context(), []time.Duration{-2 * time.Hour, -time.Hour, 0, time.Hour, 5 * time.Hour}
	for _, start := range offsets {
		for _, pstart := range offsets {
			for _, record := range offsets {
				redistest.Must(client.FlushAll(ctx).Result())
				name := fmt.Sprintf("start%v,pstart%v,record%v", start.Hours(), pstart.Hours(), record.Hours())
				key := "common:" + name + ":info"
				for _, set := range []string{key, key + ":last"} {
					redistest.Must(client.ZIncrBy(ctx, set, 1, "stored").Result())
					redistest.Must(client.Expire(ctx, set, time.Hour).Result())
				}
				redistest.Must(client.Set(ctx, key+":start", now.Add(start).Format(hourLabel), time.Hour).Result())
				redistest.Must(client.Set(ctx, key+":pstart", now.Add(pstart).Format(hourLabel), time.Hour).Result())
				h := waiting.handler(t, client, redislog.WithName(name))
				logAt(h, now.Add(record), "hello")
				check(t, "Close", nil, h.Close(ctx))
				auditKeys(t, client)
			}
		}
	}
}
