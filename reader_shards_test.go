package redislog_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// hookedRing returns a Ring of two servers, with hook on each shard.
func hookedRing(t *testing.T, hook redis.Hook) *redis.Ring {
	return redistest.HookedRing(t, hook, redistest.Start(t), redistest.Start(t))
}

// hookedCluster returns a client with hook on each node.
func hookedCluster(t *testing.T, opts *redis.ClusterOptions, hook redis.Hook) *redis.ClusterClient {
	client := redis.NewClusterClient(opts)
	client.OnNewNode(func(node *redis.Client) { node.AddHook(hook) })
	t.Cleanup(func() { client.Close() })
	return client
}

func TestAPanickingHookOnAShardIsAnError(t *testing.T) {
	for topology, connect := range map[string]func(*testing.T, redis.Hook) redis.UniversalClient{
		"ring": func(t *testing.T, hook redis.Hook) redis.UniversalClient { return hookedRing(t, hook) },
		"cluster": func(t *testing.T, hook redis.Hook) redis.UniversalClient {
			return hookedCluster(t, &redis.ClusterOptions{Addrs: slowCluster(t, 3, 0).Addrs()}, hook)
		},
	} {
		t.Run(topology, func(t *testing.T) {
			t.Parallel()
			var fatal atomic.Value // the command at which the hook panics
			var panicked atomic.Bool
			client := connect(t, redistest.Before(func(cmds []redis.Cmder) error {
				for _, cmd := range cmds {
					if cmd.Name() == fatal.Load() {
						panicked.Store(true)
						panic("a bug")
					}
					if cmd.Name() == "getrange" && fatal.Load() == "multi" && cmd == cmds[0] {
						cmd.Args()[1] = cmd.Args()[1].(string) + "-" // a counter seems to change, which calls for a transaction
					}
				}
				return nil
			}))
			w := newReaderWriter(t, client, "api")
			w.info("m")
			readerOK(t, w.handler.Close(t.Context()))

			for command := range strings.FieldsSeq("ping scan time multi getrange llen lrange lindex zcard zrevrange zrevrangebyscore type ttl strlen zrange memory info slowlog") {
				fatal.Store(command)
				reached := false
				for method, read := range readerMethods(t.Context(), redislog.NewReader(client)) {
					panicked.Store(false)
					if err := read(); panicked.Load() != strings.Contains(fmt.Sprint(err), "a bug") {
						t.Errorf("%s, with a panic at %s: %v", method, command, err)
					}
					reached = reached || panicked.Load()
				}
				if !reached {
					t.Errorf("nothing sent %s", command)
				}
			}
		})
	}
}

func TestAHookThatRefusesAPipelineIsAnError(t *testing.T) {
	refusal := errors.New("the circuit is open")
	hook := redistest.Before(func(cmds []redis.Cmder) error {
		if len(cmds) > 1 && cmds[0].Name() != "client" {
			return refusal
		}
		return nil
	})
	single := redistest.Start(t).Client()
	single.AddHook(hook)
	for _, client := range []redis.UniversalClient{single, hookedRing(t, hook)} {
		readerOK(t, client.ZAdd(t.Context(), "rlog:names", redis.Z{Member: "api"}).Err())
		for method, read := range readerMethods(t.Context(), redislog.NewReader(client)) {
			if err := read(); !errors.Is(err, refusal) {
				t.Errorf("%s of a %T: %v", method, client, err)
			}
		}
	}
}

func TestReaderFollowsSlotsAndMasters(t *testing.T) {
	const key = "recent:{service000}:info"
	cluster, names := slowCluster(t, 3, 1), readerNumbered("service", 30)
	for _, name := range names {
		w := newReaderWriter(t, cluster.Client(), name)
		w.info("m")
		readerOK(t, w.handler.Close(t.Context()))
	}
	var sends atomic.Int64
	hook := redistest.Before(func([]redis.Cmder) error { sends.Add(1); return nil })
	readers := make(map[string]*redislog.Reader)
	for kind, fromReplicas := range map[string]bool{"masters": false, "replicas": true} {
		readers[kind] = redislog.NewReader(hookedCluster(t, &redis.ClusterOptions{Addrs: cluster.Addrs(), ReadOnly: fromReplicas}, hook))
	}
	// Names are given, so that no SCAN reloads the slots first.
	q := redislog.Query{Names: names, Level: slog.LevelInfo}
	readAll := func(when string, maxSends int64) {
		for kind, r := range readers {
			sends.Store(0)
			readerEqual(t, when+", "+kind+": lines", readerTimes(len(names), "m"), readerRecent(t, r, q))
			readerEqual(t, when+", "+kind+": messages", len(names), len(readerCommon(t, r, q).Messages))
			if sends.Load() > maxSends {
				t.Errorf("%s, %s: %d commands or pipelines, want at most %d", when, kind, sends.Load(), maxSends)
			}
		}
	}
	readAll("at first", 40)
	readAll("at rest", 4*3) // two round trips a call, to each master
	cluster.MigrateSlot(key, func() { readAll("while a slot moves", 150) })
	readAll("after a slot has moved", 40)
	cluster.Failover(key)
	readAll("after a failover", 40)
	readAll("at rest again", 4*3)

	// The old master is still listed, and would refuse a SCAN's connection.
	r := redislog.NewReader(cluster.Client())
	readerEqual(t, "all names after a failover", names, readerNames(t, r))
	_, err := r.Diagnose(t.Context())
	readerOK(t, err)
}
