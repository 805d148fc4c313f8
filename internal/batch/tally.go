package batch

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// A Tally is the counts of one hour.
type Tally struct {
	Hour     schema.Hour
	Records  uint64
	Minutes  details.Minutes // of all of them
	Messages Table[string]
	Causes   Table[details.Cause]
}

func (t *Tally) reset() {
	t.Records, t.Minutes = 0, details.Minutes{}
	t.Messages.reset()
	t.Causes.reset()
}

// absorb adds other's counts to t. It is for hours that have not begun, whose
// records are counted as of the write, so their minutes do not matter.
func (t *Tally) absorb(other *Tally) {
	t.Records += other.Records
	t.Messages.absorb(&other.Messages)
	t.Causes.absorb(&other.Causes)
}

// Which two hours are the newest depends on Redis's clock, so a batch keeps
// every hour until it has this many hours or messages.
const (
	maxHours    = 24
	maxMessages = 3 * schema.MaxElements
)

// Tallies returns the counts, by hour.
func (b *Batch) Tallies() []*Tally { return b.tallies }

// tally returns the tally of h, starting it if need be.
func (b *Batch) tally(h schema.Hour) *Tally {
	for _, t := range b.tallies {
		if t.Hour == h {
			return t
		}
	}
	t := b.spare
	if t == nil {
		t = new(Tally)
	}
	t.Hour, b.spare = h, nil
	b.tallies = append(b.tallies, t)
	return t
}

// limitHours reduces a batch that has grown too large to three hours, going by
// the local clock: the two newest that have begun, and one for all the future,
// which Redis will count as its current hour.
func (b *Batch) limitHours() {
	messages := 0
	for _, t := range b.tallies {
		messages += len(t.Messages.Entries)
	}
	if len(b.tallies) <= maxHours && messages <= maxMessages {
		return
	}
	slices.SortFunc(b.tallies, func(x, y *Tally) int { return cmp.Compare(y.Hour, x.Hour) })
	keep := 2
	if now := schema.HourOf(time.Now()); b.tallies[0].Hour > now {
		for len(b.tallies) > 1 && b.tallies[1].Hour > now {
			b.tallies[0].absorb(b.tallies[1])
			b.tallies = slices.Delete(b.tallies, 1, 2)
		}
		keep++
	}
	b.tallies = slices.Delete(b.tallies, min(keep, len(b.tallies)), len(b.tallies))
}
