package rotate

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// localClockMargin is how much earlier than its label a set expires when
// deadlines are sent as TTLs, which arrive late by the network's delay.
const localClockMargin = time.Second

// A Tx is the commands of one MULTI/EXEC. The first argument of each is its key.
type Tx struct {
	ctx        context.Context
	cmds       []redis.Cmder // MULTI comes first
	bytes      int
	localClock bool
}

// Add queues a command, and returns the index of its reply.
func (tx *Tx) Add(args ...any) int {
	for _, arg := range args {
		if s, ok := arg.(string); ok {
			tx.bytes += len(s)
		}
	}
	tx.cmds = append(tx.cmds, redis.NewStatusCmd(tx.ctx, args...))
	return tx.Len() - 1
}

// Len returns the number of commands queued.
func (tx *Tx) Len() int { return len(tx.cmds) - 1 }

// Bytes returns the size of their text arguments.
func (tx *Tx) Bytes() int { return tx.bytes }

// Key returns the key of the command whose reply has index i.
func (tx *Tx) Key(i int) string { return tx.cmds[i+1].Args()[1].(string) }

// Trim keeps the highest schema.MaxElements members of a sorted set.
func (tx *Tx) Trim(key string) { tx.Add("zremrangebyrank", key, 0, -schema.MaxElements-1) }

// ExpireAt makes key expire at a Target's deadline.
func (tx *Tx) ExpireAt(key string, deadline time.Time) { tx.expire(key, deadline, localClockMargin) }

func (tx *Tx) expire(key string, deadline time.Time, margin time.Duration) {
	if tx.localClock {
		// Redis's clock may be far from ours, and a TTL means the same on both.
		tx.Add("pexpire", key, (time.Until(deadline) - margin).Milliseconds())
	} else {
		tx.Add("expireat", key, deadline.Unix())
	}
}

// open gives a slot its deadline, and its label if asked. No other write
// touches a label: even EXPIRE would abort every writer that watches it.
func (tx *Tx) open(t *Target, label bool, deadline time.Time) {
	t.Deadline, t.Opened = deadline, true
	if label {
		tx.Add("set", t.Label, t.Hour.String())
	}
	tx.expire(t.Label, deadline, 0)
	tx.ExpireAt(t.Counts, deadline)
	tx.ExpireAt(t.Ledger, deadline)
}
