package store

import (
	"context"
	"slices"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// counts is what one transaction does to one common set.
type counts struct {
	entries    []*batch.Message // to add; a message can be here twice, from two hours
	overflowed bool             // the batch has already left messages out

	kept, evicted []*member // if the set is pruned
}

// misplaced is counts that went to the current set unseen, when it held another hour.
type misplaced struct {
	hour    schema.Hour
	entries []*batch.Message
}

// queueCounts adds the part's counts to the sets of their hours.
func (w *partWrite) queueCounts(ctx context.Context) error {
	tx := w.tx
	if m := w.misplaced; m != nil {
		from, to := w.placement.Holding(m.hour), w.placement.Target(w.Batch.Tallies()[0].Hour)
		if from == to {
			return nil // this transaction has repaired the label
		}
		if from != nil {
			for _, e := range m.entries {
				tx.Add("zincrby", from.Counts, -int64(e.Count), e.Key)
			}
			tx.Add("zremrangebyscore", from.Counts, "-inf", "(1")
			tx.ExpireAt(from.Counts, from.Deadline)
		}
	}
	w.Uncounted = w.Batch.Len()
	for _, target := range [...]*rotate.Target{&w.placement.Current, &w.placement.Previous} {
		c := w.collect(target)
		if len(c.entries) == 0 {
			continue
		}
		if err := w.makeRoom(ctx, target, &c); err != nil {
			return err
		}
		for _, e := range c.entries {
			tx.Add("zincrby", target.Counts, e.Count, e.Key)
			w.Uncounted -= e.Count
		}
		tx.Trim(target.Counts) // other writers may be filling the same room
		tx.ExpireAt(target.Counts, target.Deadline)
		if target == &w.placement.Current {
			w.counted = c.entries
			w.queueExamples(&c)
		}
	}
	return nil
}

// collect returns the part's counts that belong in target.
func (w *partWrite) collect(target *rotate.Target) counts {
	var c counts
	for _, t := range w.Batch.Tallies() {
		if w.placement.Target(t.Hour) != target {
			continue
		}
		c.overflowed = c.overflowed || t.Messages.Overflowed()
		if c.entries == nil {
			c.entries = t.Messages.Entries
		} else {
			c.entries = slices.Concat(c.entries, t.Messages.Entries)
		}
	}
	return c
}
