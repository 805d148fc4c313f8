package redistest

import (
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

const slotCount = 16384

// A Cluster is a Redis Cluster whose masters share the slots evenly.
type Cluster struct {
	tb      testing.TB
	nodes   []*node
	masters []*node
}

// StartCluster returns a cluster that is serving, with its replicas in sync.
// It skips or fails as [Start] does.
func StartCluster(tb testing.TB, masters, replicasEach int) *Cluster {
	tb.Helper()
	if masters < 1 || replicasEach < 0 {
		tb.Fatalf("cannot start a cluster of %d masters with %d replicas each", masters, replicasEach)
	}
	c := &Cluster{tb: tb}
	for i := range masters * (1 + replicasEach) {
		n := newNode(Start(tb,
			"--cluster-enabled", "yes",
			"--cluster-node-timeout", "1000",
			"--cluster-replica-validity-factor", "0",
			"--cluster-allow-replica-migration", "no",
			"--repl-ping-replica-period", "1"))
		n.do("cluster", "set-config-epoch", i+1)
		if i < masters {
			check(tb, n.admin.ClusterAddSlotsRange(tb.Context(), i*slotCount/masters, (i+1)*slotCount/masters-1).Err())
			c.masters = append(c.masters, n)
		}
		c.nodes = append(c.nodes, n)
		// Meeting itself too is how a lone node learns the address to give clients.
		for _, other := range c.nodes {
			n.do("cluster", "meet", loopback, other.port)
		}
	}
	for i, replica := range c.nodes[masters:] {
		master := c.masters[i%masters]
		Eventually(tb, "a replica to meet its master", func() bool {
			return replica.admin.ClusterReplicate(tb.Context(), master.id()).Err() == nil
		})
		replica.awaitSync(master)
	}
	c.await("every node to know the replicas", func(n *node) bool {
		return strings.Count(n.admin.ClusterNodes(tb.Context()).Val(), "slave") == masters*replicasEach
	})
	return c
}

// Addrs returns the address of every node, the first masters first.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, n := range c.nodes {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// Client returns a new cluster client with go-redis's default options.
func (c *Cluster) Client() *redis.ClusterClient {
	return closeAtEnd(c.tb, redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()}))
}

// MasterOf returns the master that serves key.
func (c *Cluster) MasterOf(key string) *Server {
	c.tb.Helper()
	_, i := c.locate(key)
	return c.masters[i].Server
}

// MigrateSlot moves the slot of key to another master. It calls during, unless
// that is nil, when half of the slot's keys (rounded up) have moved.
func (c *Cluster) MigrateSlot(key string, during func()) {
	c.tb.Helper()
	if len(c.masters) < 2 {
		c.tb.Fatal("a slot migration needs two masters")
	}
	slot, i := c.locate(key)
	from, to := c.masters[i], c.masters[(i+1)%len(c.masters)]
	remaining := func() []any {
		keys, err := from.do("cluster", "getkeysinslot", slot, 1<<16).Slice()
		check(c.tb, err)
		return keys
	}
	move := func(keys []any) {
		if len(keys) > 0 {
			from.do(append([]any{"migrate", loopback, to.port, "", 0, patience.Milliseconds(), "keys"}, keys...)...)
		}
	}

	to.do("cluster", "setslot", slot, "importing", from.id())
	from.do("cluster", "setslot", slot, "migrating", to.id())
	keys := remaining()
	move(keys[:(len(keys)+1)/2])
	if during != nil {
		during()
	}
	for keys = remaining(); len(keys) > 0; keys = remaining() {
		move(keys)
	}
	to.do("cluster", "setslot", slot, "node", to.id())
	from.do("cluster", "setslot", slot, "node", to.id())
	c.awaitOwner(slot, to)
}

// Failover waits for the replicas of key's master to catch up, kills it, and
// returns when a replica has taken its place and the cluster is serving.
// Replication is asynchronous, so writes made during the call can be lost.
func (c *Cluster) Failover(key string) {
	c.tb.Helper()
	slot, i := c.locate(key)
	master := c.masters[i]
	replicas := slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.follows(master) })
	if len(replicas) == 0 {
		c.tb.Fatalf("the master of %q has no replica to fail over to", key)
	}
	for _, replica := range replicas {
		replica.awaitSync(master)
	}
	master.Kill()
	if len(c.masters) < 3 { // no majority is left to hold an election
		replicas[0].do("cluster", "failover", "takeover")
	}
	var promoted int
	Eventually(c.tb, "a replica to become master", func() bool {
		promoted = slices.IndexFunc(replicas, func(n *node) bool { return n.replication("role") == "master" })
		return promoted >= 0
	})
	c.masters[i] = replicas[promoted]
	c.awaitOwner(slot, c.masters[i])
}

// locate returns the slot of key and the index of its master.
func (c *Cluster) locate(key string) (slot, master int) {
	c.tb.Helper()
	witness := c.nodes[slices.IndexFunc(c.nodes, (*node).running)]
	slot, err := witness.do("cluster", "keyslot", key).Int()
	check(c.tb, err)
	owner := witness.owner(slot)
	master = slices.IndexFunc(c.masters, func(n *node) bool { return n.Addr == owner })
	if master < 0 {
		c.tb.Fatalf("slot %d is served by %q, which is not a known master", slot, owner)
	}
	return slot, master
}

func (c *Cluster) awaitOwner(slot int, master *node) {
	c.tb.Helper()
	c.await("every node to know the slot's new master", func(n *node) bool { return n.owner(slot) == master.Addr })
}

// await returns when every running node satisfies cond and finds the cluster ok.
func (c *Cluster) await(what string, cond func(*node) bool) {
	c.tb.Helper()
	Eventually(c.tb, what, func() bool {
		return !slices.ContainsFunc(c.nodes, func(n *node) bool {
			return n.running() && !(cond(n) && strings.Contains(n.admin.ClusterInfo(c.tb.Context()).Val(), "cluster_state:ok"))
		})
	})
}

func (n *node) id() string {
	id, err := n.do("cluster", "myid").Text()
	check(n.tb, err)
	return id
}

// owner returns the address of the master that n believes to serve slot.
func (n *node) owner(slot int) string {
	//lint:ignore SA1019 Redis 6.2 has no CLUSTER SHARDS.
	for _, span := range n.admin.ClusterSlots(n.tb.Context()).Val() {
		if span.Start <= slot && slot <= span.End {
			return span.Nodes[0].Addr
		}
	}
	return ""
}
