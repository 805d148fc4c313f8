package writer

import (
	"math"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/line"
)

// unawaitedPatience is how much longer than the timeout a write may be silent when no
// call waits for it: as long as go-redis allows by default. Redis may have
// answered long ago, to a process that is short of CPU.
const unawaitedPatience = 5 * time.Second

// A waiter is a log call that is waiting for Redis.
type waiter struct {
	number    uint64 // of its record
	since     time.Time
	queue     *queue
	line      *line.Line    // until that is on the fallback
	diverted  bool          // it is
	goroutine func() string // if the call is through package log
	done      chan struct{}
}

// await queues a waiter for the newest record.
func (w *Writer) await(q *queue, since time.Time) *waiter {
	c, _ := w.spare.Get().(*waiter)
	if c == nil {
		c = &waiter{done: make(chan struct{}, 1)}
	}
	c.number, c.since, c.queue = w.stats.Accepted, since, q
	w.waiters = append(w.waiters, c)
	w.checkBy(since.Add(w.gate.timeout))
	return c
}

// wait returns when c is released, and reports whether its line was queued for the fallback.
func (w *Writer) wait(c *waiter) (diverted bool) {
	<-c.done
	if c.goroutine != nil {
		w.mu.Lock()
		w.gate.leave(time.Now(), c.goroutine, c.diverted)
		w.mu.Unlock()
	}
	diverted, *c = c.diverted, waiter{done: c.done}
	w.spare.Put(c)
	return diverted
}

// release lets go of the waiters whose record's number is below the given one.
func (w *Writer) release(below uint64) {
	n := 0
	for ; n < len(w.waiters) && w.waiters[n].number < below; n++ {
		w.waiters[n].done <- struct{}{}
	}
	w.waiters = slices.Delete(w.waiters, 0, n)
}

// A deadline enforces the timeout, with one timer for all calls. The timer is
// left to fire early rather than moved at every write.
type deadline struct {
	unconfirmed time.Time // when the write that is still being tried began
	timer       *time.Timer
	setFor      time.Time // zero if the timer is not running
}

// checkBy makes sure that checkDeadline runs no later than t.
func (w *Writer) checkBy(t time.Time) {
	d := &w.deadline
	if !d.setFor.IsZero() && !t.Before(d.setFor) {
		return
	}
	if d.setFor = t; d.timer == nil {
		d.timer = time.AfterFunc(time.Until(t), w.checkDeadline)
	} else {
		d.timer.Reset(time.Until(t))
	}
}

func (w *Writer) checkDeadline() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadline.setFor = time.Time{}
	since := w.deadline.unconfirmed
	if w.gate.down {
		since = time.Time{}
	} else if !since.IsZero() && w.failure == nil {
		since = since.Add(unawaitedPatience)
	}
	for _, c := range w.waiters {
		if since.IsZero() || c.since.Before(since) {
			since = c.since
		}
	}
	switch now, due := time.Now(), since.Add(w.gate.timeout); {
	case since.IsZero() || w.ctx.Err() != nil:
	case now.Before(due):
		w.checkBy(due)
	default:
		w.gate.down = w.gate.down || w.showsOutage(now)
		w.giveUp(now)
		w.checkBy(now.Add(w.gate.timeout)) // the write itself may yet miss its deadline
	}
}

// showsOutage reports whether the write under way shows that Redis is down, when a call has timed out.
func (w *Writer) showsOutage(now time.Time) bool {
	age := now.Sub(w.deadline.unconfirmed)
	if w.failure != nil {
		return true
	}
	if w.gate.writes == 0 && w.store.HasAnswered() {
		return age >= w.gate.allowance() // connecting takes many round trips
	}
	return age >= w.gate.timeout*3/4 // or the call spent its time behind another
}

// giveUp releases every call, with its line on the fallback.
func (w *Writer) giveUp(now time.Time) {
	w.beginTrouble(down, now)
	w.spill(nil)
	w.release(math.MaxUint64)
}
