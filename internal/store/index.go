package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// indexWait is the most that the first write waits for the index, so that a
// program that logs once and exits is listed. Readers can also find it by SCAN.
const indexWait = 20 * time.Millisecond

// index is the state of the name's entry in the index of names. That key is
// in a hash slot of its own, so it is written beside the log, once an hour.
type index struct {
	chore
	due      atomic.Int64 // the Unix time of the next update
	awaited  bool
	reported bool // that the key is someone else's; only the chore touches it
}

// announce starts an update of the index if one is due.
func (s *Store) announce(ctx context.Context) {
	now, client := time.Now(), s.Client
	if now.Unix() < s.index.due.Load() {
		return
	}
	s.index.start(ctx, s, s.Keys.Names(), func(ctx context.Context, _ goredis.Node) error {
		retry := now.Add(time.Minute).Unix()
		s.index.due.Store(retry)
		err := s.updateIndex(ctx, client, now)
		if err == nil { // unless it has been made due again meanwhile
			s.index.due.CompareAndSwap(retry, (schema.HourOf(now) + 1).Start().Unix())
		}
		return err
	})
}

func (s *Store) awaitFirstAnnouncement(ctx context.Context) {
	if !s.index.awaited {
		s.index.awaited = true
		ctx, cancel := context.WithTimeout(ctx, min(indexWait, s.Timeout/20))
		defer cancel()
		s.index.wait(ctx)
	}
}

func (s *Store) updateIndex(ctx context.Context, client redis.UniversalClient, now time.Time) error {
	key, pipe := s.Keys.Names(), goredis.Pipeline(client)
	size, ttl := pipe.ZCard(ctx, key), pipe.TTL(ctx, key)
	if _, err := pipe.Exec(ctx); err != nil {
		if foreign := rotate.Foreign(size); foreign != nil && !s.index.reported {
			s.index.reported = true
			s.ForeignIndex(foreign)
		}
		return err
	}
	tx := goredis.TxPipeline(client)
	tx.ZAdd(ctx, key, redis.Z{Score: float64(now.Unix()), Member: s.Name})
	tx.ZRemRangeByRank(ctx, key, 0, -schema.MaxElements-1)
	tx.Expire(ctx, key, max(ttl.Val(), s.Retention+time.Hour)) // another name may be kept longer
	_, err := tx.Exec(ctx)
	return err
}
