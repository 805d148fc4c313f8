package doctor

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

const (
	maxKeys   = 50_000 // that are checked
	batchKeys = 200    // in one round trip
	headBytes = 32     // enough for a label, a counter or a ledger's header
)

// A batch is a pipeline in which a refused command skips the checks that need it.
type batch struct {
	redis.Pipeliner
	refused  map[Check]error
	requests []request
}

type request struct {
	cmd    redis.Cmder
	use    func()
	checks []Check
}

func (e *exam) newBatch() *batch {
	return &batch{Pipeliner: goredis.Pipeline(e.client), refused: e.refused}
}

// on has send call use if cmd succeeds.
func (b *batch) on(cmd redis.Cmder, use func(), checks ...Check) {
	b.requests = append(b.requests, request{cmd, use, checks})
}

// send runs the batch and empties it.
func (b *batch) send(ctx context.Context) error {
	_, _ = b.Exec(ctx) // its error is that of a command
	for _, r := range b.requests {
		switch err := r.cmd.Err(); {
		case err == nil:
			r.use()
		case goredis.IsUnavailable(err):
			for _, check := range r.checks {
				b.refused[check] = cmp.Or(b.refused[check], err)
			}
		case goredis.IsAbsent(err):
			// The key has gone, or is someone else's.
		default:
			return err
		}
	}
	b.requests = nil
	return ctx.Err()
}

// ask sends the commands that queue gives for each key, a batch at a time.
func (e *exam) ask(ctx context.Context, keys []*key, queue func(*batch, *key)) error {
	b := e.newBatch()
	for some := range slices.Chunk(keys, batchKeys) {
		for _, k := range some {
			queue(b, k)
		}
		if err := b.send(ctx); err != nil {
			return err
		}
	}
	return nil
}

// findKeys keeps those of the candidates that exist.
func (e *exam) findKeys(ctx context.Context) error {
	candidates, err := e.candidates(ctx)
	if err != nil {
		return err
	}
	err = e.ask(ctx, candidates, func(b *batch, k *key) {
		if e.tooMany {
			return
		}
		cmd := b.Type(ctx, k.name)
		b.on(cmd, func() {
			if k.redisType = cmd.Val(); k.redisType == "none" {
				return
			}
			if e.tooMany = len(e.keys) == maxKeys; !e.tooMany {
				k.shard = e.shardOf(ctx, k.name)
				e.keys = append(e.keys, k)
			}
		}, checkType, checkTTL, checkElementSize, checkElementCount, checkFullSet, checkFutureStart, checkLargest, checkBusiest)
	})
	slices.SortFunc(e.keys, func(a, b *key) int { return cmp.Compare(a.name, b.name) })
	return err
}

// candidates returns, once each, the keys that the given or indexed names can
// have, which a bounded scan may miss, and then those that the scan found.
func (e *exam) candidates(ctx context.Context) ([]*key, error) {
	names := e.scope.names
	if len(names) == 0 {
		b := e.newBatch()
		indexed := b.ZRange(ctx, e.scope.Names(), -schema.MaxElements, -1)
		b.on(indexed, func() { names = indexed.Val() }) // if it is refused, so is the reading of its elements, which says so
		if err := b.send(ctx); err != nil {
			return nil, err
		}
	}
	var keys []*key
	seen := make(map[string]bool)
	add := func(more []key) {
		for i, k := range more {
			if !seen[k.name] {
				seen[k.name], keys = true, append(keys, &more[i])
			}
		}
	}
	add([]key{{name: e.scope.Names(), role: index}})
	for _, name := range names {
		for _, form := range e.scope.forms(name) {
			add(e.scope.keysOf(form))
		}
	}
	for _, s := range e.shards {
		add(s.found)
	}
	return keys, nil
}

// measureKeys reads what takes Redis little time however large a key is.
func (e *exam) measureKeys(ctx context.Context) error {
	keys := e.rightlyTyped()
	err := e.ask(ctx, keys, func(b *batch, k *key) {
		ttl := b.TTL(ctx, k.name)
		b.on(ttl, func() { k.noTTL = ttl.Val() == -1 }, checkTTL)

		if k.redisType == "string" {
			length, head := b.StrLen(ctx, k.name), b.GetRange(ctx, k.name, 0, headBytes-1)
			b.on(length, func() { k.longest = length.Val() }, checkElementSize)
			b.on(head, func() { k.head = head.Val() }, checkFullSet, checkFutureStart, checkBusiest)
			return
		}
		count := b.ZCard
		if k.redisType == "list" {
			count = b.LLen
		}
		n := count(ctx, k.name)
		b.on(n, func() { k.elements = n.Val() }, checkElementSize, checkElementCount, checkFullSet, checkBusiest)
	})
	if err != nil {
		return err
	}
	return e.ask(ctx, keys, func(b *batch, k *key) {
		// Exact for a key within the limit, and an estimate for a longer one.
		usage := b.MemoryUsage(ctx, k.name, schema.MaxElements)
		b.on(usage, func() { k.bytes = usage.Val() }, checkLargest)
	})
}

// measureRates watches the shards, between two readings of the counters.
func (e *exam) measureRates(ctx context.Context) error {
	counters := slices.DeleteFunc(e.rightlyTyped(), func(k *key) bool { return k.role != counter })
	readCounters := func(use func(k *key, n float64)) error {
		return e.ask(ctx, counters, func(b *batch, k *key) {
			value := b.GetRange(ctx, k.name, 0, headBytes-1)
			b.on(value, func() {
				if n, err := strconv.ParseInt(value.Val(), 10, 64); err == nil {
					use(k, float64(n))
				}
			}, checkBusiest)
		})
	}
	before, start := make(map[*key]float64), time.Now()
	if err := readCounters(func(k *key, n float64) { before[k] = n }); err != nil {
		return err
	}
	if err := goredis.Concurrently(e.shards, func(s *server) error { return s.watch(ctx) }); err != nil {
		return err
	}
	elapsed := time.Since(start).Seconds()
	return readCounters(func(k *key, n float64) { k.rate = max(n-before[k], 0) / elapsed })
}

// rightlyTyped returns the keys of the type that their role has. The rest are someone else's.
func (s *sample) rightlyTyped() []*key {
	return slices.DeleteFunc(slices.Clone(s.keys), (*key).wrongType)
}
