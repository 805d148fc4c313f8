package faulttest

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestSeededMixOfEveryFault(t *testing.T) {
	redistest.Long(t)
	for seed, interval := range []time.Duration{0, 5 * time.Millisecond, time.Hour} {
		t.Run(fmt.Sprint("buffering ", interval), func(t *testing.T) {
			t.Parallel()
			seeded := func(stream int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), uint64(stream))) }
			upTo := func(rng *rand.Rand, ms int) time.Duration { return time.Duration(rng.IntN(ms)) * time.Millisecond }
			server := redistest.Start(t)
			admin := server.Client()
			proxy, client := viaProxy(t, server)
			a := newApp(t, client, redislog.WithTimeout(60*time.Millisecond), redislog.WithBuffering(interval), redislog.WithRecentLimit(1000))

			faults := seeded(0)
			proxy.SetFaults(func() redistest.Fault {
				if faults.IntN(12) > 0 {
					return redistest.None
				}
				return redistest.Fault(1 + faults.IntN(int(redistest.LateBeforeExec)))
			})
			var loggers sync.WaitGroup
			for g := range 4 {
				loggers.Go(func() {
					rng := seeded(2 + g)
					for range 300 {
						a.log(levels[rng.IntN(len(levels))], []time.Time{earlier, later}[rng.IntN(2)])
						time.Sleep(upTo(rng, 12))
						if rng.IntN(30) == 0 {
							ctx, cancel := context.WithTimeout(t.Context(), upTo(rng, 50))
							if accepted := a.Stats().Accepted; a.Flush(ctx) == nil && a.Stats().Written < accepted {
								t.Error("Flush returned nil with records unwritten")
							}
							cancel()
						}
					}
				})
			}
			troubles := [][2]func(){
				{func() {}, func() {}},
				{func() { proxy.SetDelay(40 * time.Millisecond) }, func() { proxy.SetDelay(0) }},
				{func() { proxy.SetSilent(true) }, func() { proxy.SetSilent(false); proxy.CutAll() }},
				{func() { do(admin, "config set maxmemory 1") }, func() { do(admin, "config set maxmemory 0") }},
				{func() { occupy(admin, "rlog:app:error:cut", 0) }, func() { do(admin, "del rlog:app:error:cut") }},
			}
			rng := seeded(1)
			for range 25 {
				trouble := troubles[rng.IntN(len(troubles))]
				trouble[0]()
				time.Sleep(upTo(rng, 150))
				trouble[1]()
			}
			loggers.Wait()
			proxy.SetFaults(nil)
			a.flush()
			proxy.WaitLate()

			for _, level := range levels {
				check(t, "stored", a.expected(level, 1, 1000), read(admin, level), anyOrder)
			}
			diverted, _ := a.diverted()
			slices.Sort(diverted)
			check(t, "distinct lines on the fallback", len(diverted), len(slices.Compact(diverted)))
		})
	}
}

// Not parallel, since it takes every core.
func TestBusyProcessIsNotTakenForAnOutage(t *testing.T) {
	redistest.Long(t)
	a := newApp(t, redistest.Start(t).Client(), redislog.WithBuffering(time.Millisecond), redislog.WithTimeout(100*time.Millisecond))
	var stop atomic.Bool
	var hogs sync.WaitGroup
	for range 16 * runtime.GOMAXPROCS(0) {
		hogs.Go(func() {
			for !stop.Load() {
			}
		})
	}
	a.log(slog.LevelInfo, later)
	a.awaitBacklog()
	stop.Store(true)
	hogs.Wait()
	check(t, "fallback", "", a.fallback.String())
}
