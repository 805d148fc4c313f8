package writer

import (
	"log/slog"
	"math"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/store"
)

// recheckInterval is how often a lane with records to write looks at a key that is someone else's.
const recheckInterval = 500 * time.Millisecond

// A lane is the queue of one severity, so that trouble with its keys stops no other.
type lane struct {
	pending tickets
	frozen  tickets // being written: it cannot grow, since Redis may already have it
	part    store.Part
	behind  bool      // pending fell due while it could not be frozen
	blocked error     // a key is someone else's
	recheck time.Time // when to look at that key again
}

// tickets is a batch and the ticket of its first record.
type tickets struct {
	*batch.Batch
	first uint64
}

// oldest returns the ticket of the oldest record that is not yet written.
func (w *Writer) oldest(withBlocked bool) uint64 {
	oldest := uint64(math.MaxUint64)
	for i := range w.lanes {
		switch ln := &w.lanes[i]; {
		case ln.blocked != nil && !withBlocked:
		case ln.frozen.Len() > 0:
			oldest = min(oldest, ln.frozen.first)
		case ln.pending.Len() > 0:
			oldest = min(oldest, ln.pending.first)
		}
	}
	return oldest
}

// backlogged reports whether Redis is not taking the lane's records. All its
// lines are on the fallback then.
func (w *Writer) backlogged(ln *lane) bool { return ln.blocked != nil || w.health.state == down }

// settlePart takes in what a write did with a lane's frozen batch.
func (w *Writer) settlePart(p *store.Part, now time.Time) {
	ln := &w.lanes[p.Severity]
	if p.Foreign != nil {
		if ln.blocked == nil {
			w.fallback.notice(slog.LevelWarn, "a key holds other data and is left alone; its lines are written here until it is gone", p.Foreign)
			w.spill(ln)
		}
		ln.blocked, ln.recheck = p.Foreign, now.Add(recheckInterval)
	} else if p.Done && ln.blocked != nil {
		ln.blocked = nil
		w.fallback.notice(slog.LevelInfo, "the key has recovered; logging to it again", nil)
	}

	switch {
	case !p.Done:
		if w.backlogged(ln) {
			ln.frozen.Shed(ln.pending.Batch)
		}
		return
	case p.Lost != nil:
		w.spill(ln)
		w.drop(ln.frozen.first, ln.frozen.Len(), p.Lost)
	default:
		w.stats.Written += ln.frozen.Len()
		w.stats.Uncounted += p.Uncounted
	}
	ln.frozen.Reset()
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
