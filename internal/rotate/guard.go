package rotate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// A Rotator guards the transactions of one writer. It is not safe for concurrent use.
type Rotator struct {
	retention  time.Duration
	localClock bool      // the server has refused TIME
	clock      time.Time // Redis's, when it was last read
	clockRead  time.Time
}

// New returns a Rotator that keeps each hour for at least the retention.
func New(retention time.Duration) *Rotator { return &Rotator{retention: retention} }

// Now returns the time by Redis's clock, once a guard has read it.
func (r *Rotator) Now() time.Time { return r.clock.Add(time.Since(r.clockRead)) }

// A Need is a stream that is about to get records of the given hours.
type Need struct {
	*Stream
	Hours []schema.Hour
}

// A Marker makes a transaction commit at most once, however often and however late
// it arrives. The transaction sets Key, and commits only if Key does not exist.
type Marker struct {
	Key   string
	Spent string // an earlier key, which no transaction on its way depends on; or ""
}

// toDelete returns the spent key, or one that does not exist, so that every transaction has the same commands.
func (m Marker) toDelete() string {
	if m.Spent == "" {
		return m.Key + "-"
	}
	return m.Spent
}

// MarkerLife is how long a marker stays, unless it is spent sooner.
const MarkerLife = time.Hour

// Run calls write with a transaction that is safe to plan on the needs' streams.
//
// While each stream's hour, as last read, is the one that Redis's clock is in,
// nothing has to be read or watched and the transaction is the only round trip.
// Otherwise the labels are read under WATCH first. If the marker is found then,
// found gets its value and write is not called.
func (r *Rotator) Run(ctx context.Context, node goredis.Node, marker Marker, needs []Need, found func(string), write func(*Tx) error) error {
	tx := &Tx{ctx: ctx, Rotator: r, Conn: node.Direct(), marker: marker, now: r.Now(), cmds: make([]redis.Cmder, 0, usualCommands)}
	if tx.Conn != nil && !slices.ContainsFunc(needs, func(n Need) bool { return !n.steady(n.Hours, tx.now) }) {
		return write(tx)
	}
	keys := []string{marker.Key}
	for _, n := range needs {
		keys = append(keys, n.Keys.Current.Label, n.Keys.Previous.Label)
	}
	return node.Watch(ctx, keys, func(conn *redis.Tx, first redis.Pipeliner) error {
		stored := first.Get(ctx, marker.Key)
		if err := cmp.Or(r.read(ctx, first, needs), Foreign(stored)); err != nil {
			return err
		}
		if stored.Err() == nil {
			found(stored.Val())
			return nil
		}
		tx.Conn, tx.watching, tx.now = conn, true, r.clock
		return write(tx)
	})
}

// read runs pipe, with the commands that read the clock and the streams.
func (r *Rotator) read(ctx context.Context, pipe redis.Pipeliner, needs []Need) error {
	clock := redis.NewTimeCmd(ctx, "time")
	if !r.localClock {
		_ = pipe.Process(ctx, clock) // queueing does not fail
	}
	var decoders []func(time.Time)
	for _, n := range needs {
		decoders = append(decoders, n.queueRead(ctx, pipe))
	}
	now := time.Now()
	cmds, err := pipe.Exec(ctx)
	if err := goredis.FirstError(cmds, err, func(cmd redis.Cmder) bool {
		if cmd == redis.Cmder(clock) {
			return goredis.IsUnavailable(cmd.Err())
		}
		return goredis.IsAbsent(cmd.Err())
	}); err != nil {
		return err
	}
	if r.clock, r.clockRead = now, now; clock.Err() != nil {
		r.localClock = true
	} else if !r.localClock {
		r.clock, r.clockRead = clock.Val(), time.Now()
	}
	for _, decode := range decoders {
		decode(r.clock)
	}
	return nil
}
