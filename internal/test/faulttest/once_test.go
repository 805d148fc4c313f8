package faulttest

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

var faults = map[string]redistest.Fault{
	"lost reply":                redistest.LoseReply,
	"cut before":                redistest.CutBefore,
	"cut midway":                redistest.CutMidway,
	"original after its retry":  redistest.Late,
	"original during its retry": redistest.LateBeforeExec,
}

func TestOneFaultCountsOnce(t *testing.T) {
	t.Parallel()
	for name, fault := range faults {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			server := redistest.Start(t)
			admin := server.Client()
			occupyIndex(admin)
			proxy, client := viaProxy(t, server)
			a := newApp(t, client, mode, patient)

			// The first write, a rotation, a plain one and a late record.
			for _, hour := range []time.Time{earlier, later, later, earlier} {
				beforeNextExec(proxy, fault, func() {})
				a.logMany(5, hour, levels...)
				a.flush()
				proxy.WaitLate()
				a.checkStored(admin, 1)
			}
			check(t, "faults", 4, proxy.Faults())
			check(t, "Stats", redislog.Stats{Accepted: 20, Written: 20}, a.Stats())
			diverted, _ := a.diverted()
			check(t, "records on the fallback", nil, diverted)
		})
	}
}

func TestHundredsOfFaultsCountOnce(t *testing.T) {
	t.Parallel()
	for name, patience := range map[string]time.Duration{"calls wait": 10 * time.Second, "calls give up": time.Millisecond} {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			// Few enough that the lists keep every line, so any repeat shows.
			const writers, goroutines, rounds = 4, 2, 80
			server, all := redistest.Start(t), new(journal)
			var apps []*app
			var proxies []*redistest.Proxy
			for seed := range uint64(writers) {
				proxy, client := viaProxy(t, server)
				random := rand.New(rand.NewPCG(seed, 0))
				proxy.SetFaults(func() redistest.Fault {
					if random.IntN(3) > 0 {
						return redistest.None
					}
					return redistest.LoseReply + redistest.Fault(random.IntN(len(faults)))
				})
				a := newApp(t, client, mode, redislog.WithTimeout(patience), redislog.WithRecentLimit(1000))
				a.journal = all
				apps, proxies = append(apps, a), append(proxies, proxy)
			}

			var running sync.WaitGroup
			for _, a := range slices.Repeat(apps, goroutines) {
				running.Go(func() {
					for round := range rounds {
						a.logMany(2, earlier.Add(time.Duration(2*round/rounds)*time.Hour), slog.LevelInfo, levels[round%2*3])
						a.flush()
					}
				})
			}
			running.Wait()

			injected := 0
			for i, a := range apps {
				proxies[i].WaitLate()
				injected += proxies[i].Faults()
				const n = 2 * goroutines * rounds
				check(t, "Stats", redislog.Stats{Accepted: n, Written: n}, a.Stats())
				diverted, _ := a.diverted()
				check(t, "records on the fallback, once each", slices.Compact(slices.Sorted(slices.Values(diverted))), diverted, anyOrder)
			}
			t.Logf("%d faults", injected)
			check(t, "at least 200 faults", true, injected >= 200)
			for _, level := range levels {
				check(t, severities[level]+" in Redis", all.expected(level, 1, 1000), read(server.Client(), level), anyOrder)
			}
		})
	}
}
