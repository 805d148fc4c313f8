package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// The list of details is merged by the writer that takes its length to mergeAt, or
// past a further mergeStep. So one writer does it, and another if that one exits.
const (
	mergeAt     = 128
	mergeStep   = 64
	mergeLateAt = 500 // from here the writer waits, as all may be processes that exit at once

	// So many elements at once are large ones, which are not left waiting.
	largePush = 20
)

// queueDetails appends the part's details to their list.
func (w *partWrite) queueDetails() {
	sent := &w.stream.causeExamples
	sent.expire(&w.placement, causeExampleInterval)
	e, now := details.Encoder{Retention: w.store.Retention}, details.MinuteOf(w.placement.Now)
	for _, t := range w.Batch.Tallies() {
		hour := min(t.Hour, now.Hour())
		// Records of an hour that has not begun count as of now.
		place := func(minutes details.Minutes, count uint64) *details.Minutes {
			if t.Hour > hour {
				minutes = details.Minutes{}
				minutes.Add(int(now%60), count)
			}
			return &minutes
		}
		rest, restMinutes := t.Records, t.Minutes
		for _, m := range t.Messages.Entries {
			minutes := m.Minutes()
			e.Message(hour, batch.ID(m), m.Key, schema.Score{Count: m.Count}, place(minutes, m.Count))
			if rest -= m.Count; t.Messages.Overflowed() {
				restMinutes.Subtract(&minutes)
			}
		}
		if rest > 0 {
			e.Rest(hour, rest, place(restMinutes, rest))
		}
		for _, c := range t.Causes.Entries {
			e.Cause(hour, c.Key, schema.Score{Count: c.Count})
			if id := details.CauseID(c.Key.Message, c.Key.Text); !sent.ids[id] {
				if example := c.Example(); example != "" {
					e.Example(id, example)
					w.causeExamples = append(w.causeExamples, id)
				}
			}
		}
	}
	key := w.stream.Keys.Details
	w.pushed = w.tx.Add(pushArgs("rpush", key, e.Elements())...)
	w.tx.Add("ltrim", key, 0, schema.MaxElements-1) // only if no merge succeeds
	w.tx.Add("expire", key, seconds(w.store.Retention))
}

func pushArgs(command, key string, elements [][]byte) []any {
	args := append(make([]any, 0, 2+len(elements)), command, key)
	for _, element := range elements {
		args = append(args, element)
	}
	return args
}

// mergeIfDue starts a merge of the details, if the committed part has made it this writer's turn.
func (w *partWrite) mergeIfDue(ctx context.Context) {
	if w.pushed == nil {
		return
	}
	length, _ := w.pushed.Int()
	added := len(w.pushed.Args()) - 2
	turn := length >= mergeAt && length/mergeStep > (length-added)/mergeStep
	if !turn && added < largePush && length <= schema.MaxElements {
		return
	}
	keys, now, retention := w.stream.Keys, details.MinuteOf(w.placement.Now), seconds(w.store.Retention)
	w.stream.merge.start(ctx, w.store, keys.Merged, func(ctx context.Context, node goredis.Node) error {
		return merge(ctx, node, keys, now, retention)
	})
	if turn && length >= mergeLateAt {
		w.stream.merge.wait(ctx)
	}
}

// merge replaces the elements of the list by their sum. Writers only append, so it
// watches not the list, which would never hold still, but a key that each merge sets.
func merge(ctx context.Context, node goredis.Node, keys schema.Stream, now details.Minute, retention int64) error {
	return node.Watch(ctx, []string{keys.Merged}, func(conn *redis.Tx, first redis.Pipeliner) error {
		first.StrLen(ctx, keys.Merged) // fails on someone else's key
		elements := first.LRange(ctx, keys.Details, 0, schema.MaxElements-1)
		if _, err := first.Exec(ctx); err != nil || len(elements.Val()) == 0 {
			return err
		}
		merged := details.Merge(elements.Val(), now)
		slices.Reverse(merged)
		_, err := conn.TxPipelined(ctx, func(p redis.Pipeliner) error {
			p.LTrim(ctx, keys.Details, int64(len(elements.Val())), -1)
			p.Do(ctx, pushArgs("lpush", keys.Details, merged)...)
			p.LTrim(ctx, keys.Details, 0, schema.MaxElements-1)
			p.Do(ctx, "expire", keys.Details, retention)
			p.Set(ctx, keys.Merged, "", rotate.MarkerLife)
			return nil
		})
		return err
	})
}
