package writer

import (
	"runtime"
	"time"
)

// The watchdog enforces the timeout. It runs apart from the writer's goroutine,
// which a silent Redis can block for as long as go-redis allows: by default
// socket reads ignore the context.
type watchdog struct {
	unconfirmed time.Time // when the write that is still being tried was first taken
	timer       *time.Timer
	setFor      time.Time // zero if the timer is not running
}

// deadline returns when the watchdog must next act, if it must.
func (w *Writer) deadline() (time.Time, bool) {
	if w.ctx.Err() != nil {
		return time.Time{}, false
	}
	if w.health.state == down {
		return w.health.noticeDue, !w.health.noticeDue.IsZero()
	}
	since := w.watchdog.unconfirmed
	if len(w.waiters) > 0 {
		since = w.waiters[0].since
	}
	return since.Add(w.timeout), !since.IsZero()
}

// watch makes sure that the watchdog fires by its deadline. It is left to fire
// early rather than moved at every write.
func (w *Writer) watch() {
	d := &w.watchdog
	deadline, ok := w.deadline()
	if !ok || !d.setFor.IsZero() && !deadline.Before(d.setFor) {
		return
	}
	if d.setFor = deadline; d.timer == nil {
		d.timer = time.AfterFunc(time.Until(deadline), w.bark)
	} else {
		d.timer.Reset(time.Until(deadline))
	}
}

func (w *Writer) bark() {
	defer w.fallback.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watchdog.setFor = time.Time{}
	if w.overdue() && w.health.state != down && len(w.waiters) == 0 && w.health.cause == nil {
		w.excuseBusyProcess()
	}
	switch {
	case !w.overdue():
	case w.health.state == down:
		w.announce(w.cause())
	default:
		w.degrade(down, w.health.cause, time.Now())
	}
	w.watch()
}

func (w *Writer) overdue() bool {
	deadline, ok := w.deadline()
	return ok && !time.Now().Before(deadline)
}

// excuseBusyProcess restarts the clock of a write that nobody waits for, if
// goroutines are queueing for the CPU. Redis may have answered long ago, and
// calling that an outage would send every line of a busy program to the fallback.
func (w *Writer) excuseBusyProcess() {
	w.mu.Unlock()
	start := time.Now()
	for range 3 { // one turn can be lucky
		runtime.Gosched()
	}
	w.mu.Lock()
	if now := time.Now(); now.Sub(start) > w.timeout/10 && !w.watchdog.unconfirmed.IsZero() {
		w.watchdog.unconfirmed = now
	}
}
