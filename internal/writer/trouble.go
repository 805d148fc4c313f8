package writer

import (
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
	explained    bool // a notice has quoted the client's error
}

// isOver reports whether a write that has just succeeded ends the trouble. One
// quick write ends an outage. Anything else may be about to come back.
func (t *trouble) isOver(g *gate, now time.Time) bool {
	if t.obstacle == none || g.obstacle(false, true) != none {
		return false
	}
	return now.Sub(t.began) >= noticeInterval || t.obstacle == down && g.isQuick(g.roundTrip) && now.Sub(t.ended) >= noticeInterval
}

// beginTrouble gives the notice that lines are going to the fallback, unless it has been given.
func (w *Writer) beginTrouble(o obstacle, now time.Time) {
	if w.trouble.obstacle != none {
		w.explainTrouble()
		return
	}
	w.trouble = trouble{obstacle: o, began: now, ended: w.trouble.ended, explained: w.failure != nil}
	cause, remedy := w.cause(), "if Redis is far away, use WithBuffering or a longer WithTimeout"
	switch o {
	case slow:
		cause = fmt.Errorf("slow replies: writes keep taking over %v", w.gate.timeout/10)
	case crowded:
		cause, remedy = fmt.Errorf("calls through package log are queueing: each waits %v", w.gate.roundTrip), "use WithBuffering, or log through slog"
	}
	attrs := []slog.Attr{slog.String("remedy", remedy)}
	if o == down && w.failure != nil {
		attrs = nil
	}
	w.fallback.notice(slog.LevelWarn, "Redis is not confirming writes in time; lines go to the fallback until it does", cause, attrs...)
}

// explainTrouble names the client's error, if that came after the first notice:
// go-redis redials for 400 ms before it says that a connection was refused.
func (w *Writer) explainTrouble() {
	if w.gate.down && w.failure != nil && !w.trouble.explained && !isTimeout(w.failure) {
		w.trouble.explained = true
		w.fallback.notice(slog.LevelWarn, "writes to Redis are failing", w.failure)
	}
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

func (w *Writer) endTroubleIfOver(now time.Time) {
	if w.trouble.isOver(&w.gate, now) {
		w.trouble = trouble{ended: now}
		w.fallback.notice(slog.LevelInfo, "Redis has recovered; logging to it again", nil)
	}
}

// cause returns the best explanation of why records are unwritten, or nil.
func (w *Writer) cause() error {
	if w.failure != nil {
		return w.failure
	}
	if w.gate.down {
		return fmt.Errorf("timeout: no reply within %v", w.gate.timeout)
	}
	for i := range w.queues {
		if blocked := w.queues[i].blocked; blocked != nil {
			return blocked
		}
	}
	return nil
}
