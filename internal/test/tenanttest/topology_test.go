package tenanttest

import (
	"log/slog"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// wrapped hides a client's type, as instrumentation does.
type wrapped struct{ redis.UniversalClient }

func TestEveryTopologyRotatesTheHour(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 3, 0)
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{
		"a": redistest.Start(t).Addr, "b": redistest.Start(t).Addr, "c": redistest.Start(t).Addr,
	}})
	defer ring.Close()

	for name, tc := range map[string]struct {
		client redis.UniversalClient
		tagged bool
	}{
		"sentinel":        {redistest.StartSentinel(t).Client(), false},
		"cluster":         {cluster.Client(), true},
		"ring":            {ring, true},
		"one-shard":       {connect(t, redis.Options{Addr: redistest.StartCluster(t, 1, 0).Addrs()[0]}), true},
		"wrapped-client":  {wrapped{redistest.Start(t).Client()}, false},
		"wrapped-cluster": {wrapped{cluster.Client()}, true},
		"wrapped-ring":    {wrapped{ring}, true},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m mode) {
				ctx, client, name := t.Context(), tc.client, name+"-"+m.name
				h := m.handler(t, client, redislog.WithName(name))
				now := redistest.ThisHour()
				before := now.Add(-time.Hour)
				spread(4, 30, func(int) { logAt(h, before, "old") })
				flush(t, h)
				spread(4, 20, func(int) { logAt(h, now, "new") })
				logAt(h, before, "late")
				flush(t, h)

				id := name + ":info"
				if tc.tagged {
					id = "{" + name + "}:info"
				}
				check(t, "this hour", tally{"new": 20}, scores(client, "common:"+id))
				check(t, "the last hour", tally{"old": 30, "late": 1}, scores(client, "common:"+id+":last"))
				check(t, ":start", now.Format(hourLabel), client.Get(ctx, "common:"+id+":start").Val())
				check(t, ":pstart", before.Format(hourLabel), client.Get(ctx, "common:"+id+":pstart").Val())
				check(t, "lines", 51, client.LLen(ctx, "recent:"+id).Val())
				check(t, "stats", redislog.Stats{Accepted: 51, Written: 51}, h.Stats())
				redistest.Eventually(t, "the name to be listed", func() bool { return scores(client, "rlog:names")[name] > 0 })
			})
		})
	}
}

// A service logs steadily, with its mode's name as the message.
type service struct {
	mode
	handler *redislog.Handler
	stop    func()
	sent    int
	slowest time.Duration
}

// A fleet is a service of each mode, with a client each and the same keys.
type fleet struct {
	id       string // name and severity, as in the keys
	services []*service
}

// startFleet has each service store "before" once, and then log until it is stopped.
func startFleet[C redis.UniversalClient](t *testing.T, id string, newClient func() C) fleet {
	redistest.ThisHour()
	f := fleet{id: id}
	for _, m := range modes {
		s := &service{mode: m, handler: m.handler(t, newClient(), impatient, redislog.WithRecentLimit(maxElements))}
		logger := slog.New(s.handler)
		logger.Info("before")
		flush(t, s.handler)
		s.stop = repeat(t, 5*time.Millisecond, func() {
			s.sent++
			s.slowest = max(s.slowest, redistest.Timed(func() { logger.Info(m.name, "n", s.sent) }))
		})
		f.services = append(f.services, s)
	}
	return f
}

// checkResumes is called as soon as master has taken over. It stops the fleet,
// and returns how many records are missing from the counts.
func (f fleet) checkResumes(t *testing.T, master *redis.Client) (lost int) {
	t.Helper()
	start, inherited := time.Now(), scores(master, "common:"+f.id)
	for _, s := range f.services {
		redistest.Eventually(t, "a write to the new master", func() bool {
			return scores(master, "common:"+f.id)[s.name] > inherited[s.name]
		})
	}
	t.Logf("writing again after %v", time.Since(start).Round(time.Millisecond)) // go-redis alone would take a minute

	for _, s := range f.services {
		s.stop()
		slog.New(s.handler).Info("after")
		flush(t, s.handler)
		t.Logf("%s: the slowest call took %v", s.name, s.slowest)
		total := uint64(s.sent + 2)
		check(t, s.name+" stats", redislog.Stats{Accepted: total, Written: total}, s.handler.Stats())
	}
	counts := scores(master, "common:"+f.id)
	check(t, "count from before", len(f.services), counts["before"])
	check(t, "count from after", len(f.services), counts["after"])
	for _, s := range f.services {
		if counts[s.name] > s.sent {
			t.Errorf("%s: %d records were counted %d times", s.name, s.sent, counts[s.name])
		}
		lost += s.sent - counts[s.name]
	}
	lines := slices.Sorted(slices.Values(redistest.Must(master.LRange(t.Context(), "recent:"+f.id, 0, -1).Result())))
	check(t, "distinct lines", len(lines), len(slices.Compact(lines)))
	auditKeys(t, master)
	return lost
}

// replicate returns when a replica has all that master has.
func replicate(t *testing.T, master *redistest.Server) {
	ctx, conn := t.Context(), master.Client().Conn()
	defer conn.Close()
	redistest.Must(conn.Set(ctx, "{app}", "", time.Hour).Result()) // WAIT covers a connection's own writes
	check(t, "replicas in sync", 1, redistest.Must(conn.Wait(ctx, 1, patience).Result()))
}

func TestSentinelMasterKilled(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	f := startFleet(t, "app:info", sentinel.Client)
	sentinel.Failover()
	f.checkResumes(t, sentinel.Master().Client())
}

func TestSentinelMasterDemoted(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	old, promoted := sentinel.Servers[0], sentinel.Servers[1]
	f := startFleet(t, "app:info", sentinel.Client)
	replicate(t, old)
	admin := connect(t, redis.Options{Addr: sentinel.SentinelAddrs[0]})
	redistest.Must(admin.Do(t.Context(), "sentinel", "failover", sentinel.MasterName).Result())

	// The sentinel would take ten seconds to demote the old master. Doing it
	// here has the writers meet READONLY on connections that stay open.
	master := promoted.Client()
	redistest.Eventually(t, "the promotion", func() bool {
		return master.InfoMap(t.Context(), "replication").Item("Replication", "role") == "master"
	})
	host, port, _ := net.SplitHostPort(promoted.Addr)
	redistest.Must(old.Client().Do(t.Context(), "replicaof", host, port).Result())
	redistest.Eventually(t, "the sentinel to name the new master", func() bool { return sentinel.Master() == promoted })
	f.checkResumes(t, master)
}

func TestClusterSlotMigrationLosesNothing(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	cluster := redistest.StartCluster(t, 3, 0)
	f := startFleet(t, "{app}:info", cluster.Client)
	cluster.MigrateSlot("{app}", func() {
		for _, s := range f.services {
			enough := s.handler.Stats().Accepted + 100
			redistest.Eventually(t, "records during the migration", func() bool { return s.handler.Stats().Accepted > enough })
		}
	})
	check(t, "records lost", 0, f.checkResumes(t, cluster.MasterOf("{app}").Client()))
}

func TestClusterMasterKilled(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	cluster := redistest.StartCluster(t, 3, 1)
	f := startFleet(t, "{app}:info", cluster.Client)
	cluster.Failover("{app}")
	f.checkResumes(t, cluster.MasterOf("{app}").Client())
}

func TestClusterMasterFrozen(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	cluster := redistest.StartCluster(t, 3, 1)
	f := startFleet(t, "{app}:info", cluster.Client)
	old := cluster.MasterOf("{app}")
	var others []*redis.Client
	for _, addr := range cluster.Addrs() {
		if addr != old.Addr {
			others = append(others, connect(t, redis.Options{Addr: addr, MaxRetries: -1}))
		}
	}
	replicate(t, old)
	old.Freeze()
	var master int
	redistest.Eventually(t, "a replica to take over", func() bool {
		master = slices.IndexFunc(others, func(c *redis.Client) bool { return c.Exists(t.Context(), "{app}").Err() == nil })
		return master >= 0
	})
	f.checkResumes(t, others[master])
}
