package redislog

import (
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/hour"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/store"
)

// hourOf returns the hour that a record of time t belongs to. Package rotate
// holds it back if Redis's clock has not reached that hour.
func hourOf(t time.Time) hour.Hour {
	if t.IsZero() {
		t = time.Now()
	}
	return hour.Of(t)
}

// newStore returns the store of a handler, whose every transaction runs under
// the guard of package rotate.
func newStore(client redis.UniversalClient, c *config) *store.Store {
	return store.New(store.Config{
		Client:    client,
		Rotator:   rotate.New(client, c.retention),
		Name:      c.name,
		NamesKey:  namesKey,
		Limit:     c.recentLimit,
		Retention: c.retention,
		Timeout:   c.timeout,
		Keys: func(writerID string, tagged bool) store.Keys {
			keys := bareKeys(c.name)
			if tagged {
				keys = taggedKeys(c.name)
			}
			return store.Keys{Marker: keys.marker(writerID), Streams: keys.streams()}
		},
	})
}
