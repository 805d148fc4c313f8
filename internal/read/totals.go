package read

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// A Total is how many records a stream has had in this hour.
type Total struct {
	Count      int64
	LowerBound bool
}

// A Totaller reads this hour's totals. It is safe for concurrent use.
//
// Only the details show that a set has lost records, and they are too large to
// read at every poll. But while a stream's counter and its set grow alike nothing
// more is lost, so a Totaller remembers what it found.
type Totaller struct {
	mu     sync.Mutex
	hour   schema.Hour
	losses map[string]loss // by the stream's counter key
}

type loss struct {
	lead int64 // the counter less the set's total; while that stays the same, so does lost
	lost int64 // how many more records the details had than the set
}

// Totals returns the total of each stream, and the time by Redis's clock.
func (c *Totaller) Totals(ctx context.Context, client redis.UniversalClient, streams []Stream) ([]Total, time.Time, error) {
	tallies := make([]*tally, len(streams))
	for i := range streams {
		tallies[i] = &tally{Stream: &streams[i], wantCurrent: true}
	}
	now, err := readTallies(ctx, client, tallies)
	if err != nil {
		return nil, now, err
	}
	totals := make([]Total, len(streams))
	var unsure []*tally
	for i, t := range tallies {
		var ok bool
		if totals[i], ok = c.total(t, schema.HourOf(now)); !ok {
			t.wantLast, t.wantDetails, unsure = true, true, append(unsure, t)
		}
	}
	if len(unsure) > 0 {
		now, err = readTallies(ctx, client, unsure)
	}
	for i, t := range tallies {
		if t.wantDetails && err == nil {
			totals[i], _ = c.total(t, schema.HourOf(now))
		}
	}
	return totals, now, err
}

// total returns the total of t, unless it needs more than the current set.
func (c *Totaller) total(t *tally, hour schema.Hour) (total Total, ok bool) {
	for _, s := range t.sets {
		if s.countsIn(hour) == hour {
			total = Total{total.Count + s.total, total.LowerBound || s.pruned}
		}
	}
	now := loss{lead: t.records - total.Count}
	if t.wantDetails {
		for _, h := range details.Sum(t.details, hour+1).Hours {
			if h.Hour == hour {
				now.lost = max(int64(h.Total)-total.Count, 0)
			}
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hour != hour {
		c.hour, c.losses = hour, make(map[string]loss)
	}
	switch known, isKnown := c.losses[t.Counter]; {
	case t.wantDetails:
		c.losses[t.Counter] = now
	case t.sets[1].countsIn(hour) == hour: // a writer whose clock is fast has rotated early
		return total, false
	case t.records == 0: // no handler writes it
	case !isKnown || known.lead != now.lead:
		return total, false
	default:
		now = known
	}
	return Total{total.Count + now.lost, total.LowerBound || now.lost > 0}, true
}
