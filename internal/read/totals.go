package read

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// A Total is how many records a stream has had in this hour.
type Total struct {
	*Stream
	Count      int64
	LowerBound bool
	LastLogged time.Time // of the newest line of its name, at any severity
}

// losses remembers how many records each set has lost in this hour.
//
// Only the details show that, and they are too large to read at every poll. But
// while a stream's counter and its set grow alike nothing more is lost.
type losses struct {
	mu        sync.Mutex
	hour      schema.Hour
	byCounter map[string]loss
}

type loss struct {
	lead int64 // the counter less the set's total; while that stays the same, so does lost
	lost int64 // how many more records the details had than the set
}

// Totals returns the total of each stream of q's names, and the hour by Redis's clock.
func (r *Reader) Totals(ctx context.Context, q Query) ([]Total, schema.Hour, error) {
	streams, err := r.find(ctx, q)
	if err != nil {
		return nil, 0, err
	}
	heads, err := ask(ctx, r, streams, func(pipe redis.Pipeliner, s *Stream) *redis.StringCmd { return pipe.LIndex(ctx, s.Recent, 0) })
	if err != nil {
		return nil, 0, err
	}
	tallies, last := make([]*tally, len(streams)), make(map[string]time.Time)
	for i, s := range streams {
		tallies[i] = &tally{Stream: s, wantSets: 1}
		if t := line.TimeOf(heads[i].Val()); t.After(last[s.Name]) {
			last[s.Name] = t
		}
	}
	totals := make([]Total, len(streams))
	for pending := tallies; ; {
		now, err := take(ctx, r, pending)
		if err != nil {
			return nil, 0, err
		}
		pending = nil
		for i, t := range tallies {
			if totals[i].Stream != nil {
				continue
			}
			if count, lowerBound, ok := r.losses.total(t, schema.HourOf(now)); ok {
				totals[i] = Total{t.Stream, count, lowerBound, cmp.Or(last[t.Name], t.indexed)}
			} else {
				t.wantSets, t.wantDetails, pending = 2, true, append(pending, t)
			}
		}
		if len(pending) == 0 {
			return totals, schema.HourOf(now), nil
		}
	}
}

// total returns the total of t, unless it needs more than the current set.
func (l *losses) total(t *tally, hour schema.Hour) (count int64, lowerBound, ok bool) {
	for _, s := range t.sets {
		if s.countsIn(hour) == hour {
			count, lowerBound = count+s.total, lowerBound || s.pruned
		}
	}
	now := loss{lead: t.records - count}
	if t.wantDetails {
		for _, h := range details.Sum(t.details, hour+1).Hours {
			if h.Hour == hour {
				now.lost = max(int64(h.Total)-count, 0)
			}
		}
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hour != hour {
		l.hour, l.byCounter = hour, make(map[string]loss)
	}
	switch known, isKnown := l.byCounter[t.Counter]; {
	case t.wantDetails:
		l.byCounter[t.Counter] = now
	case t.sets[1].countsIn(hour) == hour: // a writer whose clock is fast has rotated early
		return 0, false, false
	case t.records == 0: // no handler writes it
	case !isKnown || known.lead != now.lead:
		return 0, false, false
	default:
		now = known
	}
	return count + now.lost, lowerBound || now.lost > 0, true
}
