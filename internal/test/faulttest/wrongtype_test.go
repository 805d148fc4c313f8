package faulttest

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// The keys of the severity "warning": those of every write, and the rest.
var (
	busyKeys  = []string{"recent:app:warning", "common:app:warning", "common:app:warning:start", "rlog:app:warning:n", "rlog:app:warning:eg", "rlog:app:warning:d"}
	quietKeys = []string{"common:app:warning:last", "common:app:warning:pstart", "rlog:app:warning:cut", "rlog:app:warning:pcut", "rlog:app:warning:lock", "rlog:app:warning:dm"}
)

// occupy puts someone else's hash under key, in one step. It expires after ttl, unless that is 0.
func occupy(admin *redis.Client, key string, ttl time.Duration) {
	ctx := context.Background()
	redistest.Must(admin.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.Del(ctx, key)
		p.HSet(ctx, key, "owner", "other")
		if ttl > 0 {
			p.Expire(ctx, key, ttl)
		}
		return nil
	}))
}

func checkLeftAlone(t *testing.T, admin *redis.Client, key string, ttl time.Duration) {
	t.Helper()
	check(t, key, map[string]string{"owner": "other"}, admin.HGetAll(t.Context(), key).Val())
	check(t, "TTL of "+key+", to the hour", ttl, admin.TTL(t.Context(), key).Val().Round(time.Hour))
}

func TestWrongTypeStopsOneSeverityUntilItIsGone(t *testing.T) {
	t.Parallel()
	for _, key := range slices.Concat(busyKeys, quietKeys) {
		inBothModes(t, key, func(t *testing.T, mode redislog.Option) {
			admin := redistest.Start(t).Client()
			occupy(admin, key, 5*time.Hour)
			a := newApp(t, admin, mode, patient)
			ids := a.logMany(10, earlier, slog.LevelWarn)
			a.checkCause("WRONGTYPE", key)
			ids = append(ids, a.logMany(10, later, slog.LevelWarn)...)

			a.logMany(20, later, slog.LevelInfo, slog.LevelError)
			for _, level := range []slog.Level{slog.LevelInfo, slog.LevelError} {
				check(t, severities[level]+" in Redis", a.expected(level, 1, 100), read(admin, level))
			}
			checkLeftAlone(t, admin, key, 5*time.Hour)

			do(admin, "del "+key)
			a.checkRecovery(ids)
			a.checkStored(admin, 1)
		})
	}
}

func TestRotationSparesAKeyThatCameAfterFirstUse(t *testing.T) {
	t.Parallel()
	for _, key := range quietKeys {
		inBothModes(t, key, func(t *testing.T, mode redislog.Option) {
			admin := redistest.Start(t).Client()
			a := newApp(t, admin, mode, patient)
			for range 3 {
				a.log(slog.LevelWarn, earlier)
				a.flush()
			}
			occupy(admin, key, 0)
			ids := a.logMany(5, later, slog.LevelWarn)
			a.checkCause("WRONGTYPE", key)
			checkLeftAlone(t, admin, key, 0)

			do(admin, "del "+key)
			a.checkRecovery(ids)
			a.checkStored(admin, 1)
		})
	}
}

func TestKeyChangesTypeInABusyRun(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	for _, key := range busyKeys {
		inBothModes(t, key, func(t *testing.T, mode redislog.Option) {
			server := redistest.Start(t)
			admin := server.Client()
			a := newApp(t, server.Client(), mode, patient)
			ctx, stop := context.WithCancel(t.Context())
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			for range 4 {
				running.Go(func() {
					for ctx.Err() == nil {
						a.logMany(2, later, slog.LevelWarn, slog.LevelError)
					}
				})
			}
			keepsWriting := func() {
				goal := a.Stats().Written + 200
				redistest.Eventually(t, "more records to be written", func() bool { return a.Stats().Written > goal })
			}

			keepsWriting()
			occupy(admin, key, 0)
			a.checkCause("WRONGTYPE", key)
			keepsWriting()
			checkLeftAlone(t, admin, key, 0)
			do(admin, "del "+key)
			a.awaitNotice(2)
			keepsWriting()
			stop()
			running.Wait()
			a.awaitBacklog()

			check(t, "error counts", a.expected(slog.LevelError, 1, 0).Counts, read(admin, slog.LevelError).Counts)
			s, logged := read(admin, slog.LevelWarn), len(a.entries)/2
			check(t, "distinct lines", 100, len(slices.Compact(slices.Sorted(slices.Values(s.Newest)))))
			// A batch that was partly applied is not sent again. Only deleting the set loses counts.
			if got := s.total(); got > logged || got < logged && key != "common:app:warning" {
				t.Errorf("%d warnings counted, of %d", got, logged)
			}
		})
	}
}

// Redis does not roll back, so here the rest of the transaction is applied.
func TestKeyChangesTypeJustBeforeExec(t *testing.T) {
	t.Parallel()
	// Our EXPIRE is in the same transaction as the write that fails, so it reaches the key.
	for name, c := range map[string]struct {
		ttl, ttlAfter time.Duration
		fault         redistest.Fault
	}{
		"no TTL":      {},
		"its own TTL": {ttl: 5 * time.Hour},
		"lost reply":  {fault: redistest.LoseReply, ttlAfter: 7 * 24 * time.Hour},
	} {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			const key = "recent:app:error"
			server := redistest.Start(t)
			admin := server.Client()
			occupyIndex(admin)
			proxy, client := viaProxy(t, server)
			a := newApp(t, client, mode, patient)
			a.log(slog.LevelError, later)

			beforeNextExec(proxy, c.fault, func() { occupy(admin, key, c.ttl) })
			id := a.log(slog.LevelError, later)
			diverted, _ := a.diverted()
			check(t, "records on the fallback", []int{id}, diverted)
			checkMentions(t, "the fallback", a.fallback.String(), "WRONGTYPE", key)
			checkLeftAlone(t, admin, key, c.ttlAfter)

			do(admin, "del "+key)
			a.log(slog.LevelError, later)
			a.awaitBacklog()
			check(t, "counts", a.expected(slog.LevelError, 1, 0).Counts, read(admin, slog.LevelError).Counts)
		})
	}
}

func TestIndexOfWrongTypeIsLeftAloneAndStopsNothing(t *testing.T) {
	t.Parallel()
	admin := redistest.Start(t).Client()
	occupy(admin, "rlog:names", 0)
	a := newApp(t, admin, patient)
	a.logMany(5, later, levels...)
	check(t, "Close", nil, a.Close(t.Context()))
	checkLeftAlone(t, admin, "rlog:names", 0)
	checkMentions(t, "the fallback", a.fallback.String(), "WRONGTYPE", "rlog:names")
	a.checkStored(admin, 1)
}
