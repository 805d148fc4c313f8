package writer

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"
)

// noticeInterval is the least time between two notices of recovery. Only the
// notices wait for it: calls go back to Redis as soon as it is well.
const noticeInterval = time.Minute

// trouble is what the user has been told. It begins before the first line goes
// to the fallback, and has one notice at each end.
type trouble struct {
	obstacle     obstacle // that began it; none if it has ended
	began, ended time.Time

	// Trouble can last as long as Redis is far away, so errors are told apart from it.
	failing   bool      // a notice has quoted the client's error, and no write has succeeded since
	explained time.Time // when
}

// isOver reports whether a write that has just succeeded, and has left the obstacle o, ends the trouble.
func (t *trouble) isOver(g *gate, o obstacle, now time.Time) bool {
	switch {
	case t.obstacle == none || o != none:
		return false
	case t.obstacle == down && g.isQuick(g.roundTrip) && now.Sub(t.ended) >= noticeInterval:
		return true // one quick write ends an outage
	}
	return now.Sub(t.began) >= noticeInterval // anything else may be about to come back
}

// beginTrouble gives the notice that lines are going to the fallback, unless it has been given.
func (w *Writer) beginTrouble(o obstacle, now time.Time) {
	if w.trouble.obstacle != none {
		w.explainFailure(now)
		return
	}
	w.trouble = trouble{obstacle: o, began: now, ended: w.trouble.ended}
	var cause error
	remedy := "if Redis is far away, use WithBuffering or a longer WithTimeout"
	switch o {
	case down:
		cause = cmp.Or(w.failure, w.timeoutError())
	case slow:
		cause = fmt.Errorf("slow replies: writes keep taking over %v", w.gate.timeout/10)
		if w.gate.isQuick(w.gate.roundTrip) {
			remedy = "use WithBuffering, or, if many handlers share the client, raise its PoolSize"
		}
	case crowded:
		cause, remedy = fmt.Errorf("calls through package log are queueing: each waits %v", w.gate.roundTrip), "use WithBuffering, or log through slog"
	}
	attrs := []slog.Attr{slog.String("remedy", remedy)}
	if o == down && w.failure != nil {
		attrs, w.trouble.failing, w.trouble.explained = nil, true, now
	}
	w.fallback.notice(slog.LevelWarn, "Redis is not confirming writes in time; lines go to the fallback until it does", cause, attrs...)
}

// explainFailure names the client's error, if that came after the trouble began:
// go-redis redials for 400 ms before it says that a connection was refused.
func (w *Writer) explainFailure(now time.Time) {
	t := &w.trouble
	if !w.gate.down || w.failure == nil || t.failing || now.Sub(t.explained) < noticeInterval {
		return
	}
	if netErr, ok := errors.AsType[net.Error](w.failure); ok && netErr.Timeout() && t.obstacle == down && now.Sub(t.began) < noticeInterval {
		return // the first notice has just said as much
	}
	t.failing, t.explained = true, now
	w.fallback.notice(slog.LevelWarn, "writes to Redis are failing", w.failure)
}

// noteSuccess gives the notice, if any, that a write which succeeded calls for.
func (w *Writer) noteSuccess(now time.Time) {
	if o := w.gate.obstacle(now, false, true); w.trouble.isOver(&w.gate, o, now) {
		w.trouble = trouble{ended: now}
		w.fallback.notice(slog.LevelInfo, "Redis has recovered; logging to it again", nil)
	} else if w.trouble.failing && (o == slow || o == crowded) {
		w.fallback.notice(slog.LevelInfo, "writes to Redis are succeeding again, but slowly", nil)
	}
	w.trouble.failing = false
	w.tellSuperseded(noticeInterval)
}

// superseded counts the buffered lines that were no longer at hand for the fallback.
type superseded struct {
	untold uint64
	told   time.Time
}

// tellSuperseded gives their number, unless it has been given within the interval.
func (w *Writer) tellSuperseded(interval time.Duration) {
	if s := &w.superseded; s.untold > 0 && time.Since(s.told) >= interval {
		w.fallback.notice(slog.LevelWarn, "older buffered lines had been superseded and cannot go to the fallback", nil, slog.Uint64("superseded", s.untold))
		*s = superseded{told: time.Now()}
	}
}

// cause returns the best explanation of why records are unwritten, or nil.
func (w *Writer) cause() error {
	if w.failure != nil {
		return w.failure
	}
	if w.gate.down {
		return w.timeoutError()
	}
	for i := range w.queues {
		if blocked := w.queues[i].blocked; blocked != nil {
			return blocked
		}
	}
	return nil
}

func (w *Writer) timeoutError() error {
	return fmt.Errorf("timeout: no reply within %v", w.gate.timeout)
}
