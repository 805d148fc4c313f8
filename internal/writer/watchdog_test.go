package writer

import (
	"testing"
	"time"
)

func TestWatchdogIsBroughtForward(t *testing.T) {
	w := &Writer{ctx: t.Context(), timeout: time.Minute}
	w.health = health{state: down, noticeDue: time.Now().Add(time.Hour)}
	w.watch()
	defer w.watchdog.timer.Stop()

	now := time.Now()
	w.health, w.waiters = health{}, []*waiter{{since: now}}
	w.watch()
	if got := w.watchdog.setFor.Sub(now); got != w.timeout {
		t.Errorf("after a recovery, a call would wait %v", got)
	}
}
