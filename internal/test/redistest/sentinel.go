package redistest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
)

// A Sentinel is a master and a replica, watched by one sentinel.
type Sentinel struct {
	MasterName    string
	SentinelAddrs []string
	Servers       []*Server // the first master, then its replica

	tb       testing.TB
	sentinel *redis.SentinelClient
}

// StartSentinel returns a deployment that is ready to fail over. It skips or fails as [Start] does.
func StartSentinel(tb testing.TB) *Sentinel {
	tb.Helper()
	const name = "primary"
	master := Start(tb)
	replica := Start(tb, "--replicaof", loopback, master.port)
	// A sentinel looks for replicas as it starts, and then only every ten seconds.
	newNode(replica).awaitSync(newNode(master))
	sentinel := start(tb, fmt.Sprintf(`sentinel monitor %[1]s %s %s 1
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 3000
`, name, loopback, master.port), "--sentinel")

	s := &Sentinel{
		MasterName:    name,
		SentinelAddrs: []string{sentinel.Addr},
		Servers:       []*Server{master, replica},
		tb:            tb,
		sentinel:      closeAtEnd(tb, redis.NewSentinelClient(&redis.Options{Addr: sentinel.Addr})),
	}
	Eventually(tb, "the sentinel to find the replica", func() bool {
		replicas := s.sentinel.Replicas(tb.Context(), name).Val()
		return len(replicas) == 1 && replicas[0]["master-link-status"] == "ok"
	})
	return s
}

// Client returns a new failover client with go-redis's default options.
func (s *Sentinel) Client() *redis.Client {
	return closeAtEnd(s.tb, redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName:    s.MasterName,
		SentinelAddrs: slices.Clone(s.SentinelAddrs),
	}))
}

// Master returns the server that the sentinel names as master.
func (s *Sentinel) Master() *Server { return s.Servers[s.masterIndex()] }

func (s *Sentinel) masterIndex() int {
	master, err := s.sentinel.Master(s.tb.Context(), s.MasterName).Result()
	check(s.tb, err)
	return slices.IndexFunc(s.Servers, func(server *Server) bool { return server.port == master["port"] })
}

// Failover waits for the replica to catch up, kills the master, and returns
// when the sentinel has announced the new one. Replication is asynchronous, so
// writes made during the call can be lost.
func (s *Sentinel) Failover() {
	s.tb.Helper()
	i := s.masterIndex()
	master, replica := s.Servers[i], s.Servers[1-i]
	newNode(replica).awaitSync(newNode(master))
	master.Kill()
	Eventually(s.tb, "the sentinel to promote the replica", func() bool { return s.Master() == replica })
}
