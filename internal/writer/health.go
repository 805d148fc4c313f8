package writer

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"time"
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

	// Until it is healthy, the writer follows its last real write with empty
	// ones, to learn that Redis is well again before the next record has to.
	maxProbes     = 60
	probeInterval = time.Second
)

// health is how Redis is doing, and what the user has been told of it.
type health struct {
	state      state
	cause      error // of the latest failure since the last good write
	slowWrites int

	probes   int // that are left
	probeDue time.Time

	noticeDue    time.Time // if not zero, trouble has yet to be announced
	recovered    time.Time
	relapses     int
	probationEnd time.Time
}

// succeeded judges Redis by a write that took so long.
func (w *Writer) succeeded(took time.Duration, now time.Time) {
	h := &w.health
	w.announce(w.cause())
	h.cause = nil
	if took > w.timeout {
		return // the watchdog has seen to it
	}
	// Slowness matters only where calls can queue up, and buffered ones do not.
	if took > w.timeout/10 && w.interval == 0 {
		if h.slowWrites++; h.slowWrites >= slowWrites || h.state == down {
			w.degrade(slow, fmt.Errorf("slow replies: writes keep taking over %v", w.timeout/10), now)
		}
		return
	}
	h.slowWrites = 0
	if now.Before(h.probationEnd) {
		h.state = slow
	} else if h.state != healthy {
		h.state, h.recovered = healthy, now
		w.fallback.notice(slog.LevelInfo, "Redis has recovered; logging to it again", nil)
	}
}

// degrade moves to the state slow or down. The cause may not be known yet.
func (w *Writer) degrade(to state, cause error, now time.Time) {
	h := &w.health
	if h.state == healthy {
		h.noticeDue = now.Add(causeGrace)
		if h.relapses++; now.Sub(h.recovered) > w.timeout+time.Second {
			h.relapses = 0
		}
		if h.relapses >= maxRelapses {
			h.probationEnd = now.Add(probation)
		}
	}
	h.state = to
	if cause != nil {
		w.announce(cause)
	}
	if to == down {
		w.spill(nil)
		w.release(math.MaxUint64)
	}
}

// Announce gives any notice that is waiting to learn its cause, because the process is about to end.
func (w *Writer) Announce() {
	defer w.fallback.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.announce(w.cause())
}

// announce gives the notice that trouble has started, if that is owed.
func (w *Writer) announce(cause error) {
	if !w.health.noticeDue.IsZero() {
		w.health.noticeDue = time.Time{}
		w.fallback.notice(slog.LevelWarn, "Redis is not confirming writes in time; lines are written here until it does", cause)
	}
}

// cause returns the best explanation of why records are unwritten, or nil.
func (w *Writer) cause() error {
	cause := w.health.cause
	if cause == nil && w.health.state == down {
		return fmt.Errorf("timeout: no reply within %v", w.timeout)
	}
	for i := range w.lanes {
		cause = cmp.Or(cause, w.lanes[i].blocked)
	}
	return cause
}

// planProbe decides whether a probe follows the write, or probe, that has just ended.
func (h *health) planProbe(afterProbe bool, now time.Time) {
	switch {
	case h.state == healthy:
		h.probes = 0
	case afterProbe:
		h.probes, h.probeDue = h.probes-1, now.Add(probeInterval)
	default:
		h.probes, h.probeDue = maxProbes, now
	}
}
