package tenanttest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// increment is the application's own transaction. Nobody else writes its key,
// so only a WATCH that it did not ask for can abort it.
func increment(ctx context.Context, client redis.UniversalClient, between func()) error {
	const key = "{app}:balance"
	return client.Watch(ctx, func(tx *redis.Tx) error {
		between()
		_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Incr(ctx, key).Err() })
		return err
	}, key)
}

// touchLogKeys aborts whoever still watches one of the handler's keys.
func touchLogKeys(ctx context.Context, admin *redis.Client) {
	for _, pattern := range []string{"common:*", "rlog:*"} {
		for _, key := range redistest.Must(admin.Keys(ctx, pattern).Result()) {
			redistest.Must(admin.Expire(ctx, key, time.Hour).Result())
		}
	}
}

func TestApplicationGetsItsTurnOnAPoolOfOne(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		ctx, server := t.Context(), redistest.Start(t)
		client, admin := connect(t, redis.Options{Addr: server.Addr, PoolSize: 1, PipelinePoolSize: -1}), server.Client()
		h := m.handler(t, client)
		logger := slog.New(h)
		// Error calls wait in both modes, and so keep the connection in demand.
		repeat(t, 0, func() { logger.Info("flat out") })
		for range 4 {
			repeat(t, 0, func() { logger.Error("flat out") })
		}

		var slowest time.Duration
		const rounds = 8
		for range rounds {
			for _, command := range []func() error{
				func() error { return client.Ping(ctx).Err() },
				func() error { return increment(ctx, client, func() {}) },
			} {
				written := h.Stats().Written
				redistest.Eventually(t, "the handler to be busy", func() bool { return h.Stats().Written > written+20 })
				slowest = max(slowest, redistest.Timed(func() { check(t, "error", nil, command()) }))
			}
		}
		t.Logf("the application's slowest command took %v", slowest.Round(time.Millisecond))
		check(t, "transactions committed", rounds, redistest.Must(admin.Get(ctx, "{app}:balance").Int()))
	})
}

// The handler sends WATCH, MULTI and EXEC in plain pipelines, which go-redis does not track.
func TestNoWatchIsLeftOnAPooledConnection(t *testing.T) {
	t.Parallel()
	server, cluster := redistest.Start(t), redistest.StartCluster(t, 1, 0)
	node := cluster.MasterOf("{app}")
	clusterClient := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), PoolSize: 1, PipelinePoolSize: -1})
	defer clusterClient.Close()
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": server.Addr}, PoolSize: 1, PipelinePoolSize: -1})
	defer ring.Close()

	for name, tc := range map[string]struct {
		client redis.UniversalClient
		admin  *redis.Client
	}{
		"client":    {connect(t, redis.Options{Addr: server.Addr, PoolSize: 1, PipelinePoolSize: -1}), server.Client()},
		"ring":      {ring, server.Client()},
		"cluster":   {clusterClient, node.Client()},
		"one-shard": {connect(t, redis.Options{Addr: node.Addr, PoolSize: 1, PipelinePoolSize: -1}), node.Client()},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, admin := t.Context(), tc.admin
			redistest.Must(admin.FlushAll(ctx).Result())
			h := waiting.handler(t, tc.client, impatient)
			logger := slog.New(h)
			checkClean := func(after string, between func()) {
				t.Helper()
				err := increment(ctx, tc.client, func() { between(); touchLogKeys(ctx, admin) })
				check(t, "the application's transaction after "+after, nil, err)
			}

			logger.Info("first")
			checkClean("one write", func() {})
			for range 10 {
				spread(4, 100, func(int) { logger.Info("burst") })
				checkClean("a burst", func() {})
			}

			for _, key := range []string{"recent:app:warning", "recent:{app}:warning"} {
				redistest.Must(admin.Set(ctx, key, "", 0).Result())
			}
			logger.Warn("refused")
			checkClean("a key of the wrong type", func() {})

			redistest.Must(admin.ConfigSet(ctx, "maxmemory", "1").Result())
			logger.Info("refused")
			checkClean("running out of memory", func() { redistest.Must(admin.ConfigSet(ctx, "maxmemory", "0").Result()) })

			// Close gives up, and cancels the context, in the middle of a write.
			stop := repeat(t, 0, func() { logger.Error("busy") })
			written := h.Stats().Written
			redistest.Eventually(t, "the handler to be busy", func() bool { return h.Stats().Written > written+50 })
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			h.Close(cancelled)
			stop()
			checkClean("Close gave up", func() {})
		})
	}
}

// The connection is given back after a Flush, and has to be taken again unasked.
func TestWritingGoesOnAfterAFlush(t *testing.T) {
	t.Parallel()
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	client := connect(t, redis.Options{Addr: proxy.Addr, PoolSize: 1})
	h := buffered.handler(t, client)
	logger := slog.New(h)
	proxy.SetDelay(10 * time.Millisecond)
	for written := range uint64(3) {
		trips := proxy.RoundTrips()
		logger.Info("hello")
		redistest.Eventually(t, "the write to begin", func() bool { return proxy.RoundTrips() > trips })
		flush(t, h)
		check(t, "written", written+1, h.Stats().Written)
		redistest.Eventually(t, "the connection to be given back", func() bool { return client.PoolStats().IdleConns == 1 })
	}
}

func TestManyHandlersLeaveHalfThePoolToTheApplication(t *testing.T) {
	t.Parallel()
	const handlers, poolSize = 50, 12
	client := connect(t, redis.Options{Addr: redistest.Start(t).Addr, PoolSize: poolSize})
	var mu sync.Mutex
	var underWay, most int
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		underWay += n
		most = max(most, underWay)
	}
	client.AddHook(redistest.Around(func(_ context.Context, cmds []redis.Cmder, send func() error) error {
		if strings.Contains(fmt.Sprint(cmds), "rlog:") { // and not what a new connection sends inside one
			count(1)
			defer count(-1)
			time.Sleep(2 * time.Millisecond) // a distance
		}
		return send()
	}))
	spread(handlers, handlers, func(i int) {
		h := waiting.handler(t, client, redislog.WithName(fmt.Sprint("app", i)))
		slog.New(h).Info("first")
		slog.New(h).Info("second")
		check(t, "Close", nil, h.Close(t.Context()))
	})
	if most > poolSize/2 {
		t.Errorf("the handlers had %d commands under way at once", most)
	}
	check(t, "names", handlers, len(scores(client, "rlog:names")))
}
