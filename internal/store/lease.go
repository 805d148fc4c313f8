package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// A transaction takes no further severity once it is this large.
const (
	fullCommands = 1000
	fullBytes    = 1 << 20
)

// A Part is one severity's batch on its way to Redis. Neither may change until
// it is Done, and no other Part of that severity may be written meanwhile.
type Part struct {
	Severity int
	Batch    *batch.Batch

	Done      bool   // it must not be written again
	Uncounted uint64 // if Done: records that no common set took
	Lost      error  // if Done: why its lines may not be in Redis
	Foreign   error  // which of its keys is someone else's
}

// A Lease is a Store with a connection.
type Lease struct {
	*Store
	ctx   context.Context
	guard *rotate.Guard
	start time.Time
	busy  bool // another write is likely to follow within LeaseIdle
}

// Reusable reports whether the lease is ready for another write.
func (l *Lease) Reusable() bool { return l.guard.Armed() }

// Write stores parts. If it returns nil, each is Done or Foreign; otherwise
// some may be. With no parts it only proves that Redis takes writes.
func (l *Lease) Write(parts []*Part) error {
	for _, p := range parts {
		if !p.Done {
			p.Foreign = nil
		}
	}
	for {
		if err := rotate.Retry(func() error { return l.attempt(open(parts)) }); err != nil {
			return err
		}
		if len(open(parts)) == 0 {
			return nil
		}
	}
}

// open returns the parts that are still to be written.
func open(parts []*Part) []*Part {
	closed := func(p *Part) bool { return p.Done || p.Foreign != nil }
	if !slices.ContainsFunc(parts, closed) {
		return parts
	}
	return slices.DeleteFunc(slices.Clone(parts), closed)
}

// attempt sends one transaction, with as many of parts as fit.
func (l *Lease) attempt(parts []*Part) error {
	needs := make([]rotate.Need, len(parts))
	for i, p := range parts {
		needs[i] = rotate.Need{Stream: &l.streams[p.Severity].Stream, Hours: hoursOf(p.Batch)}
	}
	if err := l.guard.Prepare(needs, l.resolve); err != nil {
		return err
	}

	tx := l.guard.Begin()
	var sent []*Part
	var receipts []receipt
	for i, p := range parts {
		if p.Foreign = needs[i].Foreign; p.Done || p.Foreign != nil || tx.Len() >= fullCommands || tx.Bytes() >= fullBytes {
			continue
		}
		r, err := l.queuePart(tx, p, needs[i].Hours)
		if err != nil {
			return err
		}
		sent, receipts = append(sent, p), append(receipts, r)
	}
	if len(sent) == 0 && len(parts) > 0 {
		return nil
	}
	l.queueMarker(tx, sent)

	sentAt := time.Now()
	replies, inDoubt, err := l.guard.Commit(tx, l.busy && sentAt.Sub(l.start) < leaseMax)
	for i, p := range sent {
		if err == nil {
			l.Finish(p)
			l.inspect(p, receipts[i], tx, replies)
		} else if inDoubt {
			l.streams[p.Severity].doubt = doubt{p, sentAt}
		}
	}
	if err == nil {
		l.lastCommit = time.Now()
	}
	return err
}

func hoursOf(b *batch.Batch) []schema.Hour {
	hours := make([]schema.Hour, len(b.Tallies()))
	for i, t := range b.Tallies() {
		hours[i] = t.Hour
	}
	return hours
}

// A receipt says where a part's replies will be.
type receipt struct {
	first, end int
	size       int     // the reply that is the current set's new size, if not 0
	examples   []int64 // the IDs of the examples that were sent
}

func (l *Lease) queuePart(tx *rotate.Tx, p *Part, hours []schema.Hour) (receipt, error) {
	s := &l.streams[p.Severity]
	r := receipt{first: tx.Len()}
	l.queueLines(tx, s, p.Batch)

	turn := l.guard.Turn(tx, &s.Stream, hours)
	s.examples.expire(&turn.Current, l.start)
	p.Uncounted = p.Batch.Len()
	for _, target := range []*rotate.Target{&turn.Current, &turn.Previous} {
		c := collect(p.Batch, &turn, target)
		if len(c.entries) == 0 {
			continue
		}
		if err := l.queueCounts(tx, target, &c); err != nil {
			return r, err
		}
		for _, e := range c.entries {
			p.Uncounted -= e.Count
		}
		if target == &turn.Current {
			r.size = tx.Add("zcard", target.Counts)
			r.examples = queueExamples(tx, s, target, &c)
		}
	}
	r.end = tx.Len()
	return r, nil
}

func (l *Lease) queueLines(tx *rotate.Tx, s *stream, b *batch.Batch) {
	push := append(make([]any, 0, 2+min(b.Len(), uint64(l.Limit))), "lpush", s.Keys.Recent)
	for line := range b.Lines() {
		push = append(push, line.String())
	}
	// If lines were shed, older ones go too: followers rely on a list without gaps.
	keep := l.Limit
	if pushed := len(push) - 2; uint64(pushed) < b.Len() {
		keep = pushed
	}
	ttl := int64((l.Retention + time.Second - 1) / time.Second)
	tx.Add(push...)
	tx.Add("ltrim", s.Keys.Recent, 0, keep-1)
	tx.Add("expire", s.Keys.Recent, ttl)
	tx.Add("incrby", s.Keys.Counter, b.Len())
	tx.Add("expire", s.Keys.Counter, ttl)
}

// inspect takes in a committed part's replies. Redis does not roll back, so if
// a key changed type since it was read, the rest of the part has been applied.
func (l *Lease) inspect(p *Part, r receipt, tx *rotate.Tx, replies []any) {
	s := &l.streams[p.Severity]
	if size, ok := replies[r.size].(int64); ok && r.size > 0 {
		s.SetSize(int(size))
		s.examples.remember(r.examples, int(size))
	}
	var foreign []string
	for i := r.first; i < r.end; i++ {
		err, _ := replies[i].(redis.Error)
		// RENAME fails if its key has just expired, which leaves nothing to move.
		if err == nil || redis.HasErrorPrefix(err, "no such key") {
			continue
		}
		key := tx.Key(i)
		p.Foreign = cmp.Or(p.Foreign, fmt.Errorf("key %s: %w", key, err))
		s.Foreign = p.Foreign
		switch key {
		case s.Keys.Recent:
			p.Lost = p.Foreign
		case s.Keys.Current.Counts, s.Keys.Previous.Counts:
			p.Uncounted = p.Batch.Len()
		}
		if !slices.Contains(foreign, key) {
			foreign = append(foreign, key)
			l.guard.Conn().Persist(l.ctx, key) // undo our EXPIRE, which works on any type
		}
	}
}
