package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// A transaction takes no further severity once it is this large.
const (
	fullCommands = 1000
	fullBytes    = 1 << 20
)

// attempt sends one transaction, with as many of parts as fit.
func (s *Store) attempt(ctx context.Context, parts []*Part) error {
	needs := make([]rotate.Need, len(parts))
	for i, p := range parts {
		needs[i].Stream = &s.streams[p.Severity].Stream
		for _, t := range p.Batch.Tallies() {
			needs[i].Hours = append(needs[i].Hours, t.Hour)
		}
	}
	var writes []*partWrite
	write := func(tx *rotate.Tx) error {
		if !s.markerMissing() {
			return nil
		}
		var sent []*Part
		for i, p := range parts {
			if p.Foreign = needs[i].Foreign; p.Foreign != nil || tx.Len() >= fullCommands || tx.Bytes() >= fullBytes {
				continue
			}
			w := &partWrite{Part: p, stream: s.streams[p.Severity], store: s, tx: tx, resizes: p.misplaced != nil}
			if err := w.queue(ctx, needs[i].Hours); err != nil {
				return err
			}
			sent, writes = append(sent, p), append(writes, w)
		}
		if len(sent) == 0 {
			return nil
		}
		sentAt := time.Now()
		if mayRun, err := tx.Commit(markerValue(sent)); err != nil {
			s.marker.failed(sent, sentAt, mayRun)
			return err
		}
		s.roundTrip = time.Since(sentAt)
		s.nextMarker()
		for _, w := range writes {
			w.settle(ctx)
		}
		return nil
	}
	err := s.router.Use(ctx, s.marker.Key, func(node goredis.Node) error {
		return s.Rotator.Run(ctx, node, s.marker.Marker, needs, s.markerFound, write)
	})
	if err == nil {
		for _, w := range writes {
			w.mergeIfDue(ctx)
		}
	}
	return err
}

// A partWrite is a part's share of one transaction.
type partWrite struct {
	*Part
	stream *stream
	store  *Store
	tx     *rotate.Tx

	placement  rotate.Placement
	first, end int              // its commands
	counted    []*batch.Message // in the current set
	resizes    bool             // it may add messages to that set, or take some away
	size       *redis.Cmd       // of that set, if so
	pushed     *redis.Cmd       // the details

	examples, causeExamples []int64 // the IDs of those that were sent
}

func (w *partWrite) queue(ctx context.Context, hours []schema.Hour) error {
	w.first = w.tx.Len()
	w.placement = w.tx.Place(&w.stream.Stream, hours)
	w.stream.examples.expire(&w.placement, messageExampleInterval)
	if w.misplaced == nil {
		w.queueLines()
		w.queueDetails()
	}
	err := w.queueCounts(ctx)
	if w.resizes {
		w.size = w.tx.Add("zcard", w.placement.Current.Counts)
	}
	w.end = w.tx.Len()
	return err
}

func (w *partWrite) queueLines() {
	keys, b, limit := &w.stream.Keys, w.Batch, w.store.Limit
	push := append(make([]any, 0, 2+min(b.Len(), uint64(limit))), "lpush", keys.Recent)
	for line := range b.Lines() {
		push = append(push, line.String())
	}
	// If lines were shed, older ones go too: followers rely on a list without gaps.
	if pushed := len(push) - 2; uint64(pushed) < b.Len() {
		limit = pushed
	}
	ttl := seconds(w.store.Retention)
	w.tx.Add(push...)
	w.tx.Add("ltrim", keys.Recent, 0, limit-1)
	w.tx.Add("expire", keys.Recent, ttl)
	w.tx.Add("incrby", keys.Counter, b.Len())
	w.tx.Add("expire", keys.Counter, ttl)
}

func seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }

// settle takes in the replies of a committed part.
func (w *partWrite) settle(ctx context.Context) {
	size := w.placement.Current.Size
	if w.resizes {
		size, _ = w.size.Int()
	}
	landed, relabelled := w.stream.Settle(&w.placement, size)
	w.stream.examples.remember(w.examples, size)
	w.stream.causeExamples.remember(w.causeExamples, 0)
	if w.spareForeignKeys(ctx); w.Foreign != nil {
		w.stream.Forget()
	} else if relabelled {
		w.misplaced = &misplaced{landed, w.counted}
		w.stream.examples, w.stream.causeExamples = sentExamples{}, sentExamples{}
		w.store.index.due.Store(0) // Redis may have been emptied
		return
	}
	w.Done = true
}

// spareForeignKeys looks for a key that has changed type since it was read.
// Redis does not roll back, so the rest of the part has been applied.
func (w *partWrite) spareForeignKeys(ctx context.Context) {
	var foreign []string
	for i := w.first; i < w.end; i++ {
		cmd := w.tx.Reply(i)
		// RENAME fails if its key has just expired, which leaves nothing to move.
		if cmd.Err() == nil || redis.HasErrorPrefix(cmd.Err(), "no such key") {
			continue
		}
		key, keys := cmd.Args()[1].(string), &w.stream.Keys
		w.Foreign = cmp.Or(w.Foreign, fmt.Errorf("key %s: %w", key, cmd.Err()))
		switch key {
		case keys.Recent:
			w.Lost = w.Foreign
		case keys.Current.Counts, keys.Previous.Counts:
			w.Uncounted = w.Batch.Len()
		}
		if !slices.Contains(foreign, key) && key != keys.Current.Label {
			foreign = append(foreign, key)
			w.tx.Conn.Persist(ctx, key) // undo our EXPIRE, which works on any type
		}
	}
}
