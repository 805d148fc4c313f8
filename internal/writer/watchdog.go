package writer

import "time"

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
	if len(w.waiters) > 0 && (since.IsZero() || w.waiters[0].since.Before(since)) {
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
	now := time.Now()
	if deadline, ok := w.deadline(); ok && !now.Before(deadline) {
		if w.health.state == down {
			w.announce(w.cause())
		} else {
			w.degrade(down, w.health.cause, now)
		}
	}
	w.watchdog.setFor = time.Time{}
	w.watch()
}
