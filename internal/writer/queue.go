package writer

import (
	"log/slog"
	"math"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/store"
)

// recheckInterval is how often a queue with records to write looks at a key that is someone else's.
const recheckInterval = 500 * time.Millisecond

// A queue is the records of one severity, so that trouble with its keys stops no other.
type queue struct {
	pending numbered
	frozen  numbered // being written: it cannot grow, since Redis may already have it
	part    store.Part
	blocked error // a key is someone else's
}

// numbered is a batch and its place in the order of writing.
type numbered struct {
	*batch.Batch
	first uint64    // the number of its first record
	due   time.Time // when it is to be written; zero for at once
}

// next returns the batch that is written next, which may be empty.
func (q *queue) next() *numbered {
	if q.frozen.Len() > 0 {
		return &q.frozen
	}
	return &q.pending
}

// oldest returns the number of the oldest record that is not yet written.
func (w *Writer) oldest(withBlocked bool) uint64 {
	oldest := uint64(math.MaxUint64)
	for i := range w.queues {
		if q := &w.queues[i]; q.next().Len() > 0 && (withBlocked || q.blocked == nil) {
			oldest = min(oldest, q.next().first)
		}
	}
	return oldest
}

// hasWritable reports whether any record is unwritten, other than in a blocked queue.
func (w *Writer) hasWritable() bool { return w.oldest(false) <= w.stats.Accepted }

// backlogged reports whether Redis is not taking q's records. All its lines are on the fallback then.
func (w *Writer) backlogged(q *queue) bool { return q.blocked != nil || w.gate.down }

// settlePart takes in what a write did with a queue's frozen batch.
func (w *Writer) settlePart(p *store.Part, now time.Time) {
	q := &w.queues[p.Severity]
	if p.Foreign != nil {
		if q.blocked == nil {
			w.fallback.notice(slog.LevelWarn, "a key holds other data and is left alone; its lines go to the fallback until it is gone", p.Foreign)
			w.spill(q)
			w.turnedAway.Store(new(now))
		}
		q.blocked, q.frozen.due = p.Foreign, now.Add(recheckInterval)
	} else if p.Done && q.blocked != nil {
		q.blocked = nil
		w.fallback.notice(slog.LevelInfo, "the key has recovered; logging to it again", nil)
	}

	switch {
	case !p.Done:
		if w.backlogged(q) {
			q.frozen.Shed(q.pending.Batch)
		}
		return
	case p.Lost != nil:
		w.spill(q)
		w.drop(q.frozen.Len(), p.Lost)
	default:
		w.stats.Written += q.frozen.Len()
		w.stats.Uncounted += p.Uncounted
	}
	q.frozen.Reset()
}

// spill puts on the fallback every unconfirmed line that is not there yet: of
// one queue, or of all if only is nil.
func (w *Writer) spill(only *queue) {
	w.spillBuffered(only)
	for _, c := range w.waiters {
		if (only == nil || c.queue == only) && c.line != nil {
			w.fallback.add(c.line)
			c.line, c.diverted = nil, true
		}
	}
}

// spillBuffered is spill for the lines that no call waits for.
func (w *Writer) spillBuffered(only *queue) {
	for i := range w.queues {
		if q := &w.queues[i]; only == nil || q == only {
			w.superseded.untold += q.frozen.TakeBuffered(w.fallback.offer) + q.pending.TakeBuffered(w.fallback.offer)
		}
	}
	w.tellSuperseded(noticeInterval)
}
