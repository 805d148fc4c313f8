package rotate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
)

// maxConflicts bounds Retry. Each conflict is another writer's progress, so
// more than a few in a row mean something else keeps touching the labels.
const maxConflicts = 10

// A Rotator opens guarded connections for one writer. It is not safe for concurrent use.
type Rotator struct {
	client     redis.UniversalClient
	retention  time.Duration
	localClock bool // the server has refused TIME
}

// New returns a Rotator that keeps each hour for at least the retention.
func New(client redis.UniversalClient, retention time.Duration) *Rotator {
	return &Rotator{client: client, retention: retention}
}

// A Guard is one connection on which a transaction commits only if neither the
// writer's marker nor the labels it was planned on have changed.
//
// MULTI, EXEC and WATCH are sent as plain pipelined commands, which go-redis
// does not track, so that one round trip can commit a transaction and arm the
// guard for the next.
type Guard struct {
	*Rotator
	ctx      context.Context
	conn     *redis.Tx
	marker   string
	fresh    []*Stream // watched, and unchanged since they were read
	watching bool
}

// Hold runs use with a Guard that watches marker, and leaves the connection
// with no WATCH behind. A client that picks its connection by key needs routed.
func (r *Rotator) Hold(ctx context.Context, marker string, routed bool, use func(*Guard) error) error {
	var keys []string
	if routed {
		keys = []string{marker}
	}
	ran := false
	err := r.client.Watch(ctx, func(conn *redis.Tx) error {
		ran = true
		g := &Guard{Rotator: r, ctx: ctx, conn: conn, marker: marker}
		defer func() {
			// Given a key, go-redis sends UNWATCH itself.
			if g.watching && !routed {
				ctx := context.WithoutCancel(ctx)
				conn.Process(ctx, once{redis.NewStatusCmd(ctx, "unwatch")})
			}
		}()
		return use(g)
	}, keys...)
	if err == nil && !ran {
		// ClusterClient.Watch returns nil when it runs out of redirections.
		return errors.New("the hash slot is being migrated")
	}
	return err
}

// Conn returns the guarded connection, for further reads.
func (g *Guard) Conn() *redis.Tx { return g.conn }

// Armed reports whether the guard is still watching, so that the next
// transaction can go out without a read.
func (g *Guard) Armed() bool { return len(g.fresh) > 0 }

// Retry calls attempt again for as long as its transaction loses the WATCH.
func Retry(attempt func() error) error {
	err := attempt()
	for n := 1; n < maxConflicts && errors.Is(err, redis.TxFailedErr); n++ {
		err = attempt()
	}
	return err
}

// A Need is a stream that is about to get records of the given hours.
type Need struct {
	*Stream
	Hours []schema.Hour
}

// Prepare watches and reads whatever Turn will need and the guard does not
// already know. If it reads, it passes the marker's value to marked.
func (g *Guard) Prepare(needs []Need, marked func(value string)) error {
	unknown := func(n Need) bool { return !slices.Contains(g.fresh, n.Stream) || n.Foreign != nil }
	if !g.Armed() || slices.ContainsFunc(needs, unknown) {
		unsettled := slices.ContainsFunc(needs, func(n Need) bool { return !n.settled })
		if err := g.read(needs, unsettled, marked); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(needs, func(n Need) bool { return n.Foreign == nil && !n.complete && !n.steady(n.Hours) }) {
		return g.read(needs, true, marked)
	}
	return nil
}

func (g *Guard) read(needs []Need, complete bool, marked func(string)) error {
	ctx, pipe := g.ctx, g.conn.Pipeline()
	watch := []any{"watch", g.marker}
	for _, n := range needs {
		watch = append(watch, n.Keys.Current.Label)
		if complete {
			watch = append(watch, n.Keys.Previous.Label)
		}
	}
	pipe.Process(ctx, once{redis.NewStatusCmd(ctx, watch...)})
	marker := pipe.Get(ctx, g.marker)
	clock := redis.NewTimeCmd(ctx, "time")
	if !g.localClock {
		pipe.Process(ctx, clock)
	}
	var decoders []func(time.Time)
	for _, n := range needs {
		decoders = append(decoders, n.queueRead(ctx, pipe, complete))
	}

	now := time.Now()
	g.watching = true
	cmds, err := pipe.Exec(ctx)
	if err := cause(cmds, err, func(cmd redis.Cmder) bool {
		if cmd == redis.Cmder(clock) {
			return goredis.IsUnavailable(cmd.Err())
		}
		return goredis.IsAbsent(cmd.Err())
	}); err != nil || Foreign(marker) != nil {
		g.fresh = nil
		return cmp.Or(err, Foreign(marker))
	}
	if g.localClock = g.localClock || clock.Err() != nil; !g.localClock {
		now = clock.Val()
	}
	for i, n := range needs {
		decoders[i](now)
		if !slices.Contains(g.fresh, n.Stream) {
			g.fresh = append(g.fresh, n.Stream)
		}
	}
	marked(marker.Val())
	return nil
}

// Begin returns an empty transaction.
func (g *Guard) Begin() *Tx {
	cmds := append(make([]redis.Cmder, 0, 16), once{redis.NewStatusCmd(g.ctx, "multi")})
	return &Tx{ctx: g.ctx, cmds: cmds, localClock: g.localClock}
}

// Commit runs tx in one round trip and returns its replies, in which a command
// that failed alone is an error. It returns redis.TxFailedErr if the WATCH was
// lost. After any other error, inDoubt says whether tx may have run, or yet may.
//
// With rearm, the same round trip watches and checks the labels again.
func (g *Guard) Commit(tx *Tx, rearm bool) (replies []any, inDoubt bool, err error) {
	ctx, pipe := g.ctx, g.conn.Pipeline()
	exec := redis.NewSliceCmd(ctx, "exec")
	sent := append(tx.cmds, exec)
	pipe.BatchProcess(ctx, sent...)

	again := slices.DeleteFunc(g.fresh, func(s *Stream) bool { return !rearm || !s.settled })
	g.fresh = nil
	var labels *redis.SliceCmd
	if len(again) > 0 {
		labels = g.queueRearm(pipe, again)
	}
	_, err = pipe.Exec(ctx)

	switch {
	case exec.Err() == nil && len(exec.Val()) == tx.Len():
	case errors.Is(exec.Err(), redis.Nil):
		return nil, false, redis.TxFailedErr
	default:
		// EXECABORT only says that an earlier command was refused; that one says why.
		err = cause(sent, err, func(redis.Cmder) bool { return false })
		return nil, !redis.IsExecAbortError(exec.Err()), cmp.Or(err, errors.New("EXEC gave too few replies"))
	}
	if g.watching = labels != nil; g.watching && err == nil {
		for i, s := range again {
			s.complete = false
			if labels.Val()[i] == s.label {
				g.fresh = append(g.fresh, s)
			}
		}
	}
	return exec.Val(), false, nil
}

// queueRearm watches the streams again, and reads their labels: between EXEC
// and WATCH another writer may have rotated them.
func (g *Guard) queueRearm(pipe redis.Pipeliner, streams []*Stream) *redis.SliceCmd {
	watch := append(make([]any, 0, 2+len(streams)), "watch", g.marker)
	labels := make([]string, len(streams))
	for i, s := range streams {
		watch, labels[i] = append(watch, s.Keys.Current.Label), s.Keys.Current.Label
	}
	pipe.Process(g.ctx, redis.NewStatusCmd(g.ctx, watch...))
	return pipe.MGet(g.ctx, labels...)
}

// cause returns the first error among a pipeline's commands that is not
// expected, or the pipeline's own if it failed without running them.
func cause(cmds []redis.Cmder, err error, expected func(redis.Cmder) bool) error {
	for _, cmd := range cmds {
		if cmd.Err() == nil {
			continue
		}
		if !expected(cmd) {
			return cmd.Err()
		}
		err = nil
	}
	return err
}

// once keeps go-redis from sending a command or its pipeline again after an error.
type once struct{ *redis.StatusCmd }

func (once) NoRetry() bool { return true }
