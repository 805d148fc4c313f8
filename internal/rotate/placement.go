package rotate

import (
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/schema"
)

// A Placement is where one transaction puts a stream's counts.
type Placement struct {
	Current, Previous Target
	Opened            bool // the current slot is labelled by this transaction
	Now               time.Time

	label *redis.Cmd // the current slot's, read back if it was not watched
}

// Target returns the slot that counts the records of hour h, or nil if h is older than both.
func (pl *Placement) Target(h schema.Hour) *Target {
	return pl.Holding(countsIn(h, pl.Current.Hour, schema.HourOf(pl.Now)))
}

// Holding returns the slot that is labelled h, or nil.
func (pl *Placement) Holding(h schema.Hour) *Target {
	switch h {
	case pl.Current.Hour:
		return &pl.Current
	case pl.Previous.Hour:
		return &pl.Previous
	}
	return nil
}

// Settle takes in the committed placement pl, which left size members in the current set.
// It returns the hour that the set really holds. If that is not the hour of pl, the
// stream needs another transaction at once, to repair its label or move the counts.
func (s *Stream) Settle(pl *Placement, size int) (landed schema.Hour, relabelled bool) {
	s.current, s.known = pl.Current, true
	s.current.Size, s.current.Before = size, pl.Current.Slot
	if pl.label == nil {
		return pl.Current.Hour, false
	}
	label, _ := pl.label.Val().(string)
	if landed = schema.ParseHour(label); landed == pl.Current.Hour {
		return landed, false
	}
	s.known = false
	// The label may be of an hour that began while the transaction was on its way.
	if now := schema.HourOf(pl.Now); landed == schema.NoHour || landed > now+2 {
		landed = now // as Decide will adopt it
	}
	return landed, true
}

// Place adds to tx whatever rotation or repair s needs before records of these hours are counted.
func (tx *Tx) Place(s *Stream, hours []schema.Hour) Placement {
	pl := Placement{Current: s.current, Previous: s.previous, Now: tx.now}
	if !tx.watching {
		pl.Previous.Hour, pl.label = schema.NoHour, tx.Add("get", pl.Current.Label)
		return pl
	}
	p := Decide(s.stored[0], s.stored[1], hours, schema.HourOf(tx.now))
	cur, prev := &pl.Current, &pl.Previous
	cur.Hour, prev.Hour = p.Current, p.Previous

	if p.Merge {
		tx.Add("zunionstore", cur.Counts, 2, cur.Counts, prev.Counts)
		tx.Trim(cur.Counts)
		cur.Size += prev.Size
	}
	if p.DropPrevious {
		tx.Add("unlink", prev.Counts, prev.Label, prev.Ledger)
		prev.Size = 0
	}
	if p.Shift {
		tx.Add("rename", cur.Counts, prev.Counts)
		if s.stored[0].HasLedger {
			tx.Add("rename", cur.Ledger, prev.Ledger)
		}
		prev.Size, prev.Before, cur.Size = cur.Size, cur.Slot, 0
	}
	if p.DropCurrent {
		tx.Add("unlink", cur.Counts, cur.Ledger)
		cur.Size = 0
	}

	// Counted from the hour's end, so that even an hour's retention reaches the next hour.
	from := tx.now
	if end := (p.Current + 1).Start(); end.After(from) {
		from = end
	}
	deadline := from.Add(tx.retention + localClockMargin + time.Second).Truncate(time.Second)
	if p.OpenCurrent {
		tx.Add("unlink", s.Keys.Examples)
		tx.open(cur, true, deadline)
		pl.Opened = true
	}
	if p.OpenCurrent || p.OpenPrevious {
		tx.open(prev, p.OpenPrevious, deadline)
	}
	return pl
}
