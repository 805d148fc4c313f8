package batch

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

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
		messages += len(t.Entries)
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
