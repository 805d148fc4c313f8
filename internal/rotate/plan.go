// Package rotate keeps a stream's two sorted sets labelled with the two newest
// hours. It reads the labels under WATCH, decides what must change, and has
// that change committed in the same MULTI/EXEC as the counts that called for it.
// For the rest of that hour, transactions only read the label back.
package rotate

import (
	"time"

	"github.com/redislog/redislog/internal/schema"
)

// Stored is what Redis holds in one slot.
type Stored struct {
	Hour      schema.Hour   // schema.NoHour if the label is missing or malformed
	TTL       time.Duration // of the label; negative if it has none
	Size      int           // of the set
	HasLedger bool
}

// minLife is the least that counts must outlive their write by.
const minLife = time.Minute

// expiring reports whether counts added to the slot would not outlive their
// write by long, or would never expire.
func (s Stored) expiring() bool { return s.TTL < minLife }

// A Plan is the hours that the slots must hold, and the steps, in order, to get there.
type Plan struct {
	Current, Previous schema.Hour

	Merge        bool // both sets are of one hour: add the previous to the current
	DropPrevious bool // delete the previous slot
	Shift        bool // the current set becomes the previous
	DropCurrent  bool // delete the current set: two newer hours have come
	OpenCurrent  bool // label the current slot, and give both slots a new deadline
	OpenPrevious bool // label the previous slot, and give it a new deadline
}

// Decide plans a write of records from the given hours, when Redis's clock is in the hour now.
func Decide(current, previous Stored, hours []schema.Hour, now schema.Hour) Plan {
	var p Plan
	start, pstart := current.Hour, previous.Hour
	if previous.Size == 0 || pstart > now+1 {
		pstart = schema.NoHour
	}
	if start == schema.NoHour || start > now+1 {
		start = schema.NoHour
		if current.Size > 0 || pstart != schema.NoHour {
			start = now
		}
	}
	if pstart != schema.NoHour && pstart >= start {
		p.Merge, p.DropPrevious, pstart = pstart == start, true, schema.NoHour
	}

	p.Current = start
	for _, h := range hours {
		p.Current = max(p.Current, countsIn(h, start, now))
	}
	displaced := p.Current > start && (current.Size > 0 || p.Merge)
	p.Previous = pstart
	if displaced {
		p.Previous = start
	}
	for _, h := range hours {
		if h = countsIn(h, start, now); h < p.Current {
			p.Previous = max(p.Previous, h)
		}
	}

	replaced := p.Previous != pstart
	p.DropPrevious = p.DropPrevious || replaced
	p.Shift = displaced && p.Previous == start
	p.DropCurrent = displaced && !p.Shift
	p.OpenCurrent = p.Current != current.Hour || current.expiring() || p.Merge // merging clears the TTL
	p.OpenPrevious = replaced || p.Previous != schema.NoHour && previous.expiring()
	return p
}

// countsIn returns the hour that a record of hour h counts in: never one that
// Redis's clock has not reached, unless a writer with a fast clock has opened it.
func countsIn(h, start, now schema.Hour) schema.Hour {
	if h < now {
		return h
	}
	return max(start, now)
}
