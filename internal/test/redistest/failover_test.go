package redistest

import (
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestSentinelFailoverKeepsTheData(t *testing.T) {
	Long(t)
	t.Parallel()
	ctx, sentinel := t.Context(), StartSentinel(t)
	check(t, sentinel.Client().Incr(ctx, "n").Err())
	sentinel.Failover()
	expect(t, "master", sentinel.Master().Addr, sentinel.Servers[1].Addr)
	expect(t, "count", sentinel.Client().Incr(ctx, "n").Val(), 2)
}

func TestClusterMigrationAndFailoverKeepTheData(t *testing.T) {
	Long(t)
	t.Parallel()
	ctx, cluster := t.Context(), StartCluster(t, 3, 1)
	check(t, cluster.Client().MSet(ctx, "{a}1", 1, "{a}2", 2).Err())

	first := cluster.MasterOf("a")
	var left int64
	cluster.MigrateSlot("a", func() { left = first.Client().DBSize(ctx).Val() })
	expect(t, "keys on the source midway", left, 1)
	second := cluster.MasterOf("a")
	expect(t, "keys on the destination", second.Client().DBSize(ctx).Val(), 2)

	cluster.Failover("a")
	third := cluster.MasterOf("a")
	expect(t, "three different masters", first != second && second != third && third != first, true)
	expect(t, "count", cluster.Client().Incr(ctx, "{a}2").Val(), 3)
}

func TestOneShardCluster(t *testing.T) {
	Long(t)
	t.Parallel()
	ctx, cluster := t.Context(), StartCluster(t, 1, 0)
	check(t, cluster.Client().Incr(ctx, "a").Err())
	err := cluster.MasterOf("a").Client().MGet(ctx, "a", "b").Err()
	expect(t, "CROSSSLOT", redis.HasErrorPrefix(err, "CROSSSLOT"), true)
}

func TestOneShardFailsOverWithoutAnElection(t *testing.T) {
	Long(t)
	t.Parallel()
	ctx, cluster := t.Context(), StartCluster(t, 1, 1)
	check(t, cluster.Client().Incr(ctx, "n").Err())
	cluster.Failover("n")
	expect(t, "count", cluster.MasterOf("n").Client().Incr(ctx, "n").Val(), 2)
}
