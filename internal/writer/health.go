package writer

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/redislog/redislog/internal/batch"
)

type state int

const (
	healthy state = iota
	slow          // writes keep taking over a tenth of the timeout
	down          // a write has missed the timeout
)

const (
	slowWrites = 3 // in a row make the state slow

	// causeGrace is how long a notice waits to learn the cause. go-redis redials
	// for 400 ms before it reports that a connection was refused.
	causeGrace = 500 * time.Millisecond

	// After maxRelapses recoveries that did not last a second, the next is put
	// off, so that a Redis on the edge neither stalls every call nor floods the
	// fallback with notices.
	maxRelapses = 8
	probation   = 10 * time.Second

	// maxProbes is how many empty writes may follow the last real one, to learn
	// that Redis is well again before the next record has to.
	maxProbes = 2

	recheckInterval = 500 * time.Millisecond // for a key that is someone else's
)

// health is how Redis is doing, and what the user has been told of it.
type health struct {
	state       state
	cause       error     // of the latest failure since the last good write
	unconfirmed time.Time // when the write that is still being tried was first taken
	slowWrites  int
	probes      int

	noticeDue time.Time // if not zero, trouble has yet to be announced
	recovered time.Time
	relapses  int
	probation time.Time

	watchdog *time.Timer
	watching bool
}

// deadline returns when the watchdog must next act, if it must.
func (w *Writer) deadline() (time.Time, bool) {
	h := &w.health
	if h.state == down {
		return h.noticeDue, !h.noticeDue.IsZero()
	}
	since := h.unconfirmed
	if len(w.waiters) > 0 && (since.IsZero() || w.waiters[0].since.Before(since)) {
		since = w.waiters[0].since
	}
	return since.Add(w.timeout), !since.IsZero()
}

// watch sets the watchdog, unless it is set. It is left to fire early rather
// than moved at every write.
func (w *Writer) watch() {
	h := &w.health
	if h.watching {
		return
	}
	deadline, ok := w.deadline()
	if h.watching = ok; !ok {
		return
	}
	if h.watchdog == nil {
		h.watchdog = time.AfterFunc(time.Until(deadline), w.bark)
	} else {
		h.watchdog.Reset(time.Until(deadline))
	}
}

// bark runs apart from the writer's goroutine, which a silent Redis can block
// for as long as go-redis allows: by default socket reads ignore the context.
func (w *Writer) bark() {
	w.mu.Lock()
	now := time.Now()
	if deadline, ok := w.deadline(); ok && !now.Before(deadline) && w.ctx.Err() == nil {
		if w.health.state == down {
			w.announce()
		} else {
			w.degrade(down, now)
		}
	}
	w.health.watching = false
	if w.ctx.Err() == nil {
		w.watch()
	}
	w.mu.Unlock()
	w.fallback.flush()
}

// degrade moves to the state slow or down.
func (w *Writer) degrade(to state, now time.Time) {
	h := &w.health
	if h.state == healthy {
		h.noticeDue = now.Add(causeGrace)
		if h.relapses++; now.Sub(h.recovered) > w.timeout+time.Second {
			h.relapses = 0
		}
		if h.relapses >= maxRelapses {
			h.probation = now.Add(probation)
		}
	}
	h.state = to
	if h.cause != nil {
		w.announce()
	}
	if to == down {
		w.spill(nil)
		w.release(math.MaxUint64)
	}
}

// announce gives the notice that trouble has started, unless it has been given.
func (w *Writer) announce() {
	if !w.health.noticeDue.IsZero() {
		w.health.noticeDue = time.Time{}
		w.fallback.notice(slog.LevelWarn, "Redis is not confirming writes in time; lines are written here until it does", w.cause())
	}
}

// cause returns the best explanation of why records are unwritten.
func (w *Writer) cause() error {
	cause := w.health.cause
	for i := range w.lanes {
		cause = cmp.Or(cause, w.lanes[i].blocked)
	}
	if cause == nil && w.health.state == down {
		return fmt.Errorf("timeout: no reply within %v", w.timeout)
	}
	return cause
}

// noteCause records an error at once, ahead of the store's slower clean-up.
func (w *Writer) noteCause(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.health.cause = err
}

func (w *Writer) failed(err error) {
	w.health.cause, w.health.probes = err, 0
	if w.pending() == 0 {
		w.health.unconfirmed = time.Time{}
	}
	w.announce()
}

func (w *Writer) succeeded(now time.Time, took time.Duration, probe bool) {
	h := &w.health
	w.announce()
	h.cause, h.unconfirmed = nil, time.Time{}
	switch {
	case took > w.timeout:
	case took > w.timeout/10 && w.interval == 0: // buffered calls do not queue up
		if h.slowWrites++; h.slowWrites >= slowWrites || h.state == down {
			h.cause = fmt.Errorf("slow replies: writes keep taking over %v", w.timeout/10)
			w.degrade(slow, now)
			h.cause = nil
		}
	case now.Before(h.probation):
		h.state = slow
	default:
		if h.state != healthy {
			h.state, h.recovered = healthy, now
			w.fallback.notice(slog.LevelInfo, "Redis has recovered; logging to it again", nil)
		}
		h.slowWrites = 0
	}
	switch {
	case h.state == healthy:
		h.probes = 0
	case probe:
		h.probes--
	default:
		h.probes = maxProbes
	}
}

// block stops a lane whose key is someone else's, and keeps its records for later.
func (w *Writer) block(ln *lane, cause error, now time.Time) {
	if ln.blocked == nil {
		w.fallback.notice(slog.LevelWarn, "a key holds other data and is left alone; its lines are written here until it is gone", cause)
		w.spill(ln)
	}
	ln.blocked, ln.recheck = cause, now.Add(recheckInterval)
}

func (w *Writer) unblock(ln *lane) {
	if ln.blocked != nil {
		ln.blocked = nil
		w.fallback.notice(slog.LevelInfo, "the key has recovered; logging to it again", nil)
	}
}

// spill puts on the fallback every unconfirmed line that is not there yet: of
// one lane, or of all if only is nil.
func (w *Writer) spill(only *lane) {
	var held []*batch.Batch
	for i := range w.lanes {
		if ln := &w.lanes[i]; only == nil || ln == only {
			held = append(held, ln.frozen.Batch, ln.pending.Batch)
		}
	}
	w.fallback.addHeld(held)
	for _, c := range w.waiters {
		if (only == nil || c.lane == only) && c.text != "" {
			w.fallback.add(c.text)
			c.text = ""
		}
	}
}
