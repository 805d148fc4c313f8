package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// Pruning reads a whole set, and makes room for 200 messages. A batch that brings
// a good share of those prunes when it must. Smaller ones take turns, through a
// lock, and begin early enough to leave the others room meanwhile.
const (
	manyNewcomers = 64
	nearlyFull    = schema.MaxElements - 50
	lockLife      = time.Second
)

// A member is a message that is in a set, or asks to be.
type member struct {
	message string
	id      int64
	schema.Score
	stored uint64 // its score in Redis
}

// makeRoom prunes target's set and c together, if that is due.
func (w *partWrite) makeRoom(ctx context.Context, target *rotate.Target, c *counts) error {
	if due, err := w.mustPrune(ctx, target, c); err != nil || !due {
		return err
	}
	stored, ledger, err := readSet(ctx, w.tx.Conn, target)
	if err != nil {
		return err
	}
	if ledger = c.prune(stored, ledger); c.overflowed {
		w.tx.Add("set", target.Ledger, ledger.Encode())
		w.tx.ExpireAt(target.Ledger, target.Deadline)
	}
	// Subtracting, unlike ZREM, spares what another writer has added since the read.
	for _, m := range c.evicted {
		w.tx.Add("zincrby", target.Counts, -int64(m.stored), m.message)
	}
	if len(c.evicted) > 0 {
		w.tx.Add("zremrangebyscore", target.Counts, "-inf", "(1")
	}
	return nil
}

func (w *partWrite) mustPrune(ctx context.Context, target *rotate.Target, c *counts) (bool, error) {
	newcomers := 0
	for _, e := range c.entries {
		if target != &w.placement.Current || !w.stream.examples.ids[batch.ID(e)] {
			newcomers++
		}
	}
	w.resizes = w.resizes || newcomers > 0 || c.overflowed
	switch {
	case c.overflowed || newcomers >= manyNewcomers:
		return c.overflowed || target.Size+newcomers > schema.MaxElements, nil
	case newcomers == 0 || target.Size+newcomers <= nearlyFull:
		return false, nil
	}
	pipe, lock := w.tx.Conn.Pipeline(), w.stream.Keys.Lock
	locked, size := pipe.SetNX(ctx, lock, "", lockLife), pipe.ZCard(ctx, target.Before.Counts)
	if _, err := pipe.Exec(ctx); err != nil || !locked.Val() {
		return false, err
	}
	w.tx.Add("del", lock)
	return int(size.Val())+newcomers > nearlyFull, nil // another writer may just have pruned it
}

// readSet returns the members and the ledger of target. The set is not watched:
// on a busy fleet a transaction that watched it would never commit.
func readSet(ctx context.Context, conn redis.Cmdable, target *rotate.Target) ([]redis.Z, schema.Ledger, error) {
	blank := schema.Ledger{Hour: target.Hour}
	if target.Size == 0 {
		return nil, blank, nil
	}
	pipe := conn.Pipeline()
	members := pipe.ZRevRangeWithScores(ctx, target.Before.Counts, 0, schema.MaxElements-1)
	stored := pipe.Get(ctx, target.Before.Ledger)
	if _, err := pipe.Exec(ctx); err != nil && !errors.Is(err, redis.Nil) {
		return nil, blank, err
	}
	if ledger := schema.ParseLedger(stored.Val()); ledger.Hour == target.Hour {
		return members.Val(), ledger, nil
	}
	return members.Val(), blank, nil
}

// prune decides which stored members leave and which entries get in, and
// returns the ledger that follows old.
func (c *counts) prune(stored []redis.Z, old schema.Ledger) schema.Ledger {
	members := make([]*member, 0, len(stored)+len(c.entries))
	byMessage := make(map[string]*member, cap(members))
	find := func(message string) *member {
		m := byMessage[message]
		if m == nil {
			m = &member{message: message, id: schema.ID(message)}
			var listed bool
			if m.Missed, listed = old.Missed[uint32(m.id)]; !listed {
				m.Missed = old.Floor // it came after the last pruning
			}
			members, byMessage[message] = append(members, m), m
		}
		return m
	}
	for _, z := range stored {
		m := find(z.Member.(string))
		m.stored = uint64(max(z.Score, 0))
		m.Count = m.stored
	}
	for _, e := range c.entries {
		find(e.Key).Count += e.Count
	}

	kept, evicted, floor := schema.Prune(members, schema.ExactMessages, func(m *member) *schema.Score { return &m.Score })
	for _, m := range evicted {
		delete(byMessage, m.message)
	}
	c.overflowed = c.overflowed || len(evicted) > 0
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), func(e *batch.Message) bool { return byMessage[e.Key] == nil })
	c.kept, c.evicted = kept, slices.DeleteFunc(evicted, func(m *member) bool { return m.stored == 0 })

	ledger := schema.Ledger{Hour: old.Hour, Floor: max(old.Floor, floor), Missed: make(map[uint32]uint64, len(kept))}
	for _, m := range kept {
		ledger.Missed[uint32(m.id)] = m.Missed
	}
	return ledger
}
