package store

import (
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// counts is what one transaction does to one common set.
type counts struct {
	entries    []*batch.Entry // to add; a message can be here twice, from two hours
	overflowed bool           // the batch has already left messages out

	kept, evicted []*member // if the set is pruned
}

// A member is a message that is in a set, or asks to be.
type member struct {
	message string
	id      int64
	schema.Score
	stored uint64 // its score in Redis
}

// collect returns the counts of b that belong in target.
func collect(b *batch.Batch, turn *rotate.Turn, target *rotate.Target) counts {
	var c counts
	for _, t := range b.Tallies() {
		if turn.Target(t.Hour) != target {
			continue
		}
		c.overflowed = c.overflowed || t.Overflowed()
		if c.entries == nil {
			c.entries = t.Entries
		} else {
			c.entries = slices.Concat(c.entries, t.Entries)
		}
	}
	return c
}

// queueCounts adds c to target's set, pruning both if they might not fit together.
func (l *Lease) queueCounts(tx *rotate.Tx, target *rotate.Target, c *counts) error {
	if c.overflowed || target.Size+len(c.entries) > schema.MaxElements {
		stored, ledger, err := l.readSet(target)
		if err != nil {
			return err
		}
		if ledger = c.prune(stored, ledger); c.overflowed {
			tx.Add("set", target.Ledger, ledger.Encode())
			tx.ExpireAt(target.Ledger, target.Deadline)
		}
	}
	// Subtracting, unlike ZREM, spares what another writer has added since the read.
	for _, m := range c.evicted {
		tx.Add("zincrby", target.Counts, -int64(m.stored), m.message)
	}
	if len(c.evicted) > 0 {
		tx.Add("zremrangebyscore", target.Counts, "-inf", "(1")
	}
	for _, e := range c.entries {
		tx.Add("zincrby", target.Counts, e.Count, e.Message)
	}
	tx.Trim(target.Counts) // other writers may be filling the same room
	tx.ExpireAt(target.Counts, target.Deadline)
	return nil
}

// readSet returns the members and the ledger of target. The set is not watched:
// on a busy fleet a transaction that watched it would never commit.
func (l *Lease) readSet(target *rotate.Target) ([]redis.Z, schema.Ledger, error) {
	blank := schema.Ledger{Hour: target.Hour}
	if target.Size == 0 {
		return nil, blank, nil
	}
	pipe := l.guard.Conn().Pipeline()
	members := pipe.ZRevRangeWithScores(l.ctx, target.Before.Counts, 0, schema.MaxElements-1)
	stored := pipe.Get(l.ctx, target.Before.Ledger)
	if _, err := pipe.Exec(l.ctx); err != nil && !errors.Is(err, redis.Nil) {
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
		find(e.Message).Count += e.Count
	}

	kept, evicted, floor := schema.Prune(members, schema.ExactMessages, func(m *member) *schema.Score { return &m.Score })
	for _, m := range evicted {
		delete(byMessage, m.message)
	}
	c.overflowed = c.overflowed || len(evicted) > 0
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), func(e *batch.Entry) bool { return byMessage[e.Message] == nil })
	c.kept, c.evicted = kept, slices.DeleteFunc(evicted, func(m *member) bool { return m.stored == 0 })

	ledger := schema.Ledger{Hour: old.Hour, Floor: max(old.Floor, floor), Missed: make(map[uint32]uint64, len(kept))}
	for _, m := range kept {
		ledger.Missed[uint32(m.id)] = m.Missed
	}
	return ledger
}
