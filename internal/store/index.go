package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

const (
	indexInterval = time.Minute

	// indexHeadStart is how long the first write waits for the index, so that
	// a program that logs once and exits is listed.
	indexHeadStart = 10 * time.Millisecond
)

// index is the state of the name's entry in the index of names. That key is
// in a hash slot of its own, so it is written beside the log, never in its way.
type index struct {
	due  time.Time
	done chan struct{} // closed when the last update has ended

	foreign  atomic.Pointer[error]
	reported bool
}

// ForeignIndex returns an error, once, if the index's key is someone else's.
func (s *Store) ForeignIndex() error {
	err := s.index.foreign.Load()
	if err == nil || s.index.reported {
		return nil
	}
	s.index.reported = true
	return *err
}

// Idle returns a channel that is closed once nothing that a finished Lease
// started is still running.
func (s *Store) Idle() <-chan struct{} {
	if s.index.done == nil {
		s.index.done = make(chan struct{})
		close(s.index.done)
	}
	return s.index.done
}

// announce starts an update of the index if one is due. Errors are dropped: the
// next update tries again, and meanwhile readers can find the name by SCAN.
func (s *Store) announce(ctx context.Context) {
	now := time.Now()
	if now.Before(s.index.due) {
		return
	}
	select {
	case <-s.Idle():
	default:
		return
	}
	first, done := s.index.due.IsZero(), make(chan struct{})
	s.index.due, s.index.done = now.Add(indexInterval), done
	go func() {
		defer close(done)
		_ = s.updateIndex(ctx, now)
	}()
	if first {
		select {
		case <-done:
		case <-time.After(min(indexHeadStart, s.Timeout/20)):
		}
	}
}

func (s *Store) updateIndex(ctx context.Context, now time.Time) (err error) {
	defer survive(&err)
	ctx, cancel := context.WithTimeout(ctx, s.Timeout+patience)
	defer cancel()

	pipe := s.Client.Pipeline()
	size, ttl := pipe.ZCard(ctx, s.NamesKey), pipe.TTL(ctx, s.NamesKey)
	if _, err := pipe.Exec(ctx); err != nil {
		if foreign := rotate.Foreign(size); foreign != nil {
			s.index.foreign.Store(&foreign)
		}
		return err
	}
	_, err = s.Client.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.ZAdd(ctx, s.NamesKey, redis.Z{Score: float64(now.Unix()), Member: s.Name})
		p.ZRemRangeByRank(ctx, s.NamesKey, 0, -schema.MaxElements-1)
		p.Expire(ctx, s.NamesKey, max(ttl.Val(), s.Retention)) // another name may be kept longer
		return nil
	})
	return err
}
