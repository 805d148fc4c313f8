package rotate

import (
	"cmp"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
)

// Commit runs tx, which sets its marker to value. It returns redis.TxFailedErr
// if the marker exists or a label has changed. After another error, mayRun says
// whether tx may have run, or yet may.
func (tx *Tx) Commit(value string) (mayRun bool, err error) {
	tx.Add("set", tx.marker.Key, value, "ex", markerSeconds)
	if tx.watching {
		return tx.commitWatched()
	}
	return tx.commitFenced()
}

const markerSeconds = int(MarkerLife / time.Second)

func (tx *Tx) commitWatched() (mayRun bool, err error) {
	tx.Add("del", tx.marker.toDelete())
	pipe := tx.Conn.TxPipeline()
	_ = pipe.BatchProcess(tx.ctx, tx.cmds...) // queueing does not fail
	_, err = pipe.Exec(tx.ctx)
	// The error may be that of one command alone. The last shows whether EXEC ran.
	if last := tx.Reply(tx.Len() - 1); last.Err() == nil && last.Val() != nil {
		return false, nil
	}
	return failure(tx.cmds, err, err)
}

// commitFenced needs no earlier WATCH, and leaves none behind. EXPIRE touches the
// marker only if it exists, and then breaks the pipeline's own WATCH.
func (tx *Tx) commitFenced() (mayRun bool, err error) {
	ctx, pipe := tx.ctx, tx.Conn.Pipeline()
	exec := redis.NewSliceCmd(ctx, "exec")
	// A write comes first, since go-redis judges a connection by the first reply: READONLY closes it.
	_ = pipe.BatchProcess(ctx, redis.NewCmd(ctx, "del", tx.marker.toDelete()),
		goredis.Once{Cmd: redis.NewCmd(ctx, "watch", tx.marker.Key)},
		redis.NewCmd(ctx, "expire", tx.marker.Key, markerSeconds),
		redis.NewCmd(ctx, "multi"))
	_ = pipe.BatchProcess(ctx, append(tx.cmds, exec)...)
	cmds, err := pipe.Exec(ctx)

	if errors.Is(exec.Err(), redis.Nil) {
		return false, redis.TxFailedErr
	} else if exec.Err() != nil || len(exec.Val()) != tx.Len() {
		return failure(cmds, err, exec.Err())
	}
	for i, reply := range exec.Val() {
		if err, failed := reply.(error); failed {
			tx.Reply(i).SetErr(err)
		} else {
			tx.Reply(i).SetVal(reply)
		}
	}
	return false, nil
}

// failure explains a transaction that did not commit, from the errors of its commands, its pipeline and its EXEC.
func failure(cmds []redis.Cmder, err, execErr error) (mayRun bool, cause error) {
	// EXECABORT only says that an earlier command was refused; that one says why.
	cause = goredis.FirstError(cmds, err, func(cmd redis.Cmder) bool { return redis.IsExecAbortError(cmd.Err()) })
	netErr, _ := errors.AsType[*net.OpError](execErr)
	neverSent := netErr != nil && netErr.Op == "dial" || redis.IsAuthError(execErr)
	discarded := redis.IsExecAbortError(execErr) || errors.Is(execErr, redis.TxFailedErr) || redis.HasErrorPrefix(execErr, "CROSSSLOT")
	return !neverSent && !discarded, cmp.Or(cause, err, errors.New("EXEC gave too few replies"))
}
