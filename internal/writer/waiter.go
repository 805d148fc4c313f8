package writer

import (
	"slices"
	"sync"
	"time"
)

// A waiter is a log call that is waiting for Redis. Waiters have no timers of
// their own: they leave in the order they came, so the watchdog serves them all.
type waiter struct {
	ticket uint64
	since  time.Time
	lane   *lane
	text   string // its line, until that is on the fallback
	done   chan struct{}
}

var waiterPool = sync.Pool{New: func() any { return &waiter{done: make(chan struct{}, 1)} }}

// await queues a waiter for the newest record.
func (w *Writer) await(ln *lane, text string) *waiter {
	if w.oldest(false) > w.stats.Accepted {
		return nil
	}
	c := waiterPool.Get().(*waiter)
	c.ticket, c.since, c.lane, c.text = w.stats.Accepted, time.Now(), ln, text
	w.waiters = append(w.waiters, c)
	w.writeBy(c.since)
	w.watch()
	return c
}

func (c *waiter) wait() {
	<-c.done
	c.lane, c.text = nil, ""
	waiterPool.Put(c)
}

// release lets go of the waiters whose ticket is below the given one.
func (w *Writer) release(below uint64) {
	n := 0
	for ; n < len(w.waiters) && w.waiters[n].ticket < below; n++ {
		w.waiters[n].done <- struct{}{}
	}
	w.waiters = slices.Delete(w.waiters, 0, n)
}
