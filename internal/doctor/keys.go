package doctor

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

const (
	maxKeys   = 50_000 // that are checked
	batchKeys = 200    // in one round trip
	headBytes = 32     // enough for a label, a counter or a ledger's header
)

// send runs the pipeline, and then the uses. The value of a command that was refused is zero.
func (e *exam) send(ctx context.Context) error {
	cmds, _ := e.pipe.Exec(ctx) // its error is that of one of cmds
	for _, cmd := range cmds {
		if err := e.refused.tolerate(cmd.Name(), cmd.Err()); err != nil {
			return err
		}
	}
	for _, use := range e.uses {
		use()
	}
	e.uses = nil
	return ctx.Err()
}

// ask sends the commands that queue adds for each key, a batch at a time.
func (e *exam) ask(ctx context.Context, keys []*key, queue func(*key) (use func())) error {
	for batch := range slices.Chunk(keys, batchKeys) {
		for _, k := range batch {
			e.uses = append(e.uses, queue(k))
		}
		if err := e.send(ctx); err != nil {
			return err
		}
	}
	return nil
}

// findKeys keeps those of the candidates that exist.
func (e *exam) findKeys(ctx context.Context) error {
	candidates, err := e.candidates(ctx)
	for batch := range slices.Chunk(candidates, batchKeys) {
		if err != nil || len(e.keys) > maxKeys {
			break
		}
		err = e.ask(ctx, batch, func(k *key) func() {
			redisType := e.pipe.Type(ctx, k.name)
			return func() {
				if k.redisType = redisType.Val(); k.redisType != "none" && k.redisType != "" {
					k.shard, e.keys = e.shardOf(ctx, k.name), append(e.keys, k)
				}
			}
		})
	}
	e.tooMany, e.keys = len(e.keys) > maxKeys, e.keys[:min(len(e.keys), maxKeys)]
	slices.SortFunc(e.keys, func(a, b *key) int { return cmp.Compare(a.name, b.name) })
	return err
}

// candidates returns, once each, the keys that the given or indexed names can
// have, which a bounded scan may miss, and then those that the scan found.
func (e *exam) candidates(ctx context.Context) ([]*key, error) {
	names := e.scope.names
	if len(names) == 0 {
		index := e.pipe.ZRange(ctx, e.scope.Names(), -schema.MaxElements, -1)
		if err := e.send(ctx); err != nil {
			return nil, err
		}
		names = index.Val()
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
	return e.ask(ctx, e.rightlyTyped(), func(k *key) func() {
		// The usage is exact for a key within the limit, and an estimate for a longer one.
		ttl, usage := e.pipe.TTL(ctx, k.name), e.pipe.MemoryUsage(ctx, k.name, schema.MaxElements)
		e.uses = append(e.uses, func() { k.noTTL, k.bytes = ttl.Val() == -1, usage.Val() })
		if k.redisType == "string" {
			length, head := e.pipe.StrLen(ctx, k.name), e.pipe.GetRange(ctx, k.name, 0, headBytes-1)
			return func() { k.longest, k.head, k.readAt = length.Val(), head.Val(), time.Now() }
		}
		count := e.pipe.ZCard
		if k.redisType == "list" {
			count = e.pipe.LLen
		}
		elements := count(ctx, k.name)
		return func() { k.elements = elements.Val() }
	})
}

// measureRates watches the shards, and then sees how far each counter has risen since it was measured.
func (e *exam) measureRates(ctx context.Context) error {
	if err := goredis.Concurrently(e.shards, func(s *server) error { return s.watch(ctx) }); err != nil {
		return err
	}
	counters := slices.DeleteFunc(e.rightlyTyped(), func(k *key) bool { return k.role != counter })
	return e.ask(ctx, counters, func(k *key) func() {
		head := e.pipe.GetRange(ctx, k.name, 0, headBytes-1)
		return func() {
			before, _ := strconv.ParseInt(k.head, 10, 64) // zero if it is no number
			after, _ := head.Int64()
			k.rate = float64(max(after-before, 0)) / time.Since(k.readAt).Seconds()
		}
	})
}

// rightlyTyped returns the keys of the type that their role has. The rest are someone else's.
func (s *sample) rightlyTyped() []*key {
	return slices.DeleteFunc(slices.Clone(s.keys), (*key).wrongType)
}
