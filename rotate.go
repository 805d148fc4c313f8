package redislog

import (
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/store"
)

// hourOf returns the hour that a record of time t belongs to. Package rotate
// holds it back if Redis's clock has not reached that hour.
func hourOf(t time.Time) schema.Hour {
	if t.IsZero() {
		t = time.Now()
	}
	return schema.HourOf(t)
}

// newStore returns the store of a handler, whose every transaction runs under
// the guard of package rotate.
func newStore(client redis.UniversalClient, c *config) *store.Store {
	return store.New(store.Config{
		Client:    client,
		Rotator:   rotate.New(client, c.retention),
		Name:      c.name,
		NamesKey:  c.keys.Names(),
		Limit:     c.recentLimit,
		Retention: c.retention,
		Timeout:   c.timeout,
		Keys: func(writerID string, tagged bool) store.Keys {
			return store.Keys{Marker: c.keys.Marker(c.name, tagged, writerID), Streams: c.keys.Streams(c.name, tagged)}
		},
	})
}
