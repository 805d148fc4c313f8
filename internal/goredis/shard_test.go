package goredis

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestScanCoversAClusterAPageAtATime(t *testing.T) {
	redistest.Long(t)
	const total = 6 * pageKeys
	cluster := redistest.StartCluster(t, 3, 0).Client()
	pipe := cluster.Pipeline()
	for i := range total {
		pipe.Set(t.Context(), fmt.Sprint("key:", i), "", 0)
	}
	if _, err := pipe.Exec(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, client := range map[string]redis.UniversalClient{"cluster": cluster, "wrapped": struct{ redis.UniversalClient }{cluster}} {
		found, steps := make(map[string]bool), 0
		shards, err := Shards(t.Context(), client)
		for _, node := range shards {
			for scan, done := NewScan("key:*"), false; !done && err == nil; steps++ {
				var keys []string
				keys, done, err = scan.Step(t.Context(), node, pageKeys)
				for _, key := range keys {
					found[key] = true
				}
			}
		}
		if err != nil || len(found) != total || steps < total/pageKeys {
			t.Errorf("%s: found %d of %d keys in %d steps, error %v", name, len(found), total, steps, err)
		}
	}
}
