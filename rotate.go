package redislog

import (
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/store"
)

// minuteOf returns the minute, and so the hour, that a record of time t belongs
// to. Package rotate holds it back if Redis's clock has not reached that hour.
func minuteOf(t time.Time) details.Minute {
	if t.IsZero() {
		t = time.Now()
	}
	return details.MinuteOf(t)
}

// newStore returns the store of a handler, whose every transaction runs under
// the guard of package rotate.
func newStore(client redis.UniversalClient, c *config, foreignIndex func(error)) *store.Store {
	return store.New(store.Config{
		Client:       client,
		Rotator:      rotate.New(c.retention),
		Keys:         c.keys,
		Name:         c.name,
		Limit:        c.recentLimit,
		Retention:    c.retention,
		Timeout:      c.timeout,
		ForeignIndex: foreignIndex,
	})
}
