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

// usualCommands is room for the transaction of one record.
const usualCommands = 20

// A Tx is the commands of one MULTI/EXEC. The first argument of each is its key.
type Tx struct {
	*Rotator
	Conn redis.Cmdable // to the same server, for further reads

	ctx      context.Context
	marker   Marker
	now      time.Time // by Redis's clock
	watching bool      // the marker and the labels
	cmds     []redis.Cmder
	bytes    int
}

// Add queues a command. Its reply is in the result once tx has committed.
func (tx *Tx) Add(args ...any) *redis.Cmd {
	for _, arg := range args {
		if s, ok := arg.(string); ok {
			tx.bytes += len(s)
		}
	}
	cmd := redis.NewCmd(tx.ctx, args...)
	tx.cmds = append(tx.cmds, cmd)
	return cmd
}

// Len returns the number of commands queued.
func (tx *Tx) Len() int { return len(tx.cmds) }

// Bytes returns the size of their text arguments.
func (tx *Tx) Bytes() int { return tx.bytes }

// Reply returns the ith command.
func (tx *Tx) Reply(i int) *redis.Cmd { return tx.cmds[i].(*redis.Cmd) }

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
	t.Deadline = deadline
	if label {
		tx.Add("set", t.Label, t.Hour.String())
	}
	tx.expire(t.Label, deadline, 0)
	tx.ExpireAt(t.Counts, deadline)
	tx.ExpireAt(t.Ledger, deadline)
}
