package read

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// countIn returns how often the row's messages came in an hour.
func (r *Row) countIn(hour schema.Hour) (n int64) {
	if i, ok := r.find(hour); ok {
		for _, m := range r.messages {
			n += r.periods[i].count(m)
		}
	}
	return n
}

// findSeen returns when the row's messages first and last came. Either is zero if
// a set has records that the details lack, and that may lie beyond it.
func (r *Row) findSeen() (span details.Span) {
	for _, m := range r.messages {
		if s, ok := r.summary.Seen[m.id]; ok {
			span = details.Span{First: min(cmp.Or(span.First, s.First), s.First), Last: max(span.Last, s.Last)}
		}
	}
	span = details.Span{First: min(span.First, r.last), Last: min(span.Last, r.last)}
	for _, p := range r.periods {
		if !p.lacksDetails() || !slices.ContainsFunc(r.messages, func(m *message) bool { return p.counts[m.id] > int64(p.detailsOf(m).Count) }) {
			continue
		}
		if p.hour <= span.First.Hour() {
			span.First = 0
		}
		if p.hour > span.Last.Hour() {
			span.Last = 0
		}
	}
	return span
}

// settleMinutes is how long a name takes to log its routine messages once.
const settleMinutes = 5

// byMinute returns the row's counts in the window. They are valid until the next call for its history.
func (r *Row) byMinute() []int64 {
	r.scratch = append(r.scratch[:0], make([]int64, r.len())...)
	for _, p := range r.lastTwoHours() {
		for _, m := range r.messages {
			r.add(r.scratch, p.hour, p.detailsOf(m).Minutes)
		}
	}
	if r.isSampled() {
		r.weight = r.estimate(r.scratch)
	}
	return r.scratch
}

// judge sets the row's trend.
func (r *Row) judge() {
	counts, seen := r.byMinute(), r.seen
	r.judged = true
	known, all := sum(counts), r.countIn(r.hour)+r.countIn(r.hour-1)
	switch {
	case all == 0:
		if seen.Last != 0 && r.Total >= leastToStop {
			r.Trend, r.TrendSince = TrendStopped, seen.Last.Start()
		}
	case 10*known < 9*all:
		// While writers are upgraded, the growing share that has minutes would pass for a rise.
		r.compareHours()
	default:
		t := timeline{
			counts: counts, active: r.active, weight: r.weight,
			// A flood of one-off messages can push a regular one out of the details' memory.
			isNew:     r.last-seen.First < 60 && seen.First-r.summary.Forgotten >= 60,
			withStart: seen.First-r.began < settleMinutes,
			perHour:   min(r.countIn(r.hour-2), r.countIn(r.hour-3)),
		}
		v := t.judge()
		r.Trend, r.Rate, r.HasRate, r.New = v.trend, v.rate, v.hasRate, v.trend == TrendNew && !t.withStart
		if v.trend != "" && v.trend != TrendSteady {
			r.TrendSince = (r.first + details.Minute(v.since)).Start()
		}
	}
	if r.Trend == TrendStopped {
		r.Pace = 0
	}
}

func startOf(m details.Minute) time.Time {
	if m == 0 {
		return time.Time{}
	}
	return m.Start()
}

// slackFactor is how many times its possible error a count must be to give a rate.
const slackFactor = 10

// compareHours sets New and Rate from the counts of whole hours, for want of minutes.
func (r *Row) compareHours() {
	if r.Summed || r.of != r.hour {
		return
	}
	// A message that comes every few hours is not new each time.
	cameBefore := r.seen.First != 0 && r.seen.First.Hour() < r.hour ||
		slices.ContainsFunc(r.periods, func(p *period) bool { return p.hour != r.hour && r.countIn(p.hour) > 0 })
	r.New = r.established && !r.PreviousLowerBound && !cameBefore

	precise := func(count int64, periods []*period) bool {
		return !slices.ContainsFunc(periods, func(p *period) bool { return count < slackFactor*p.slack || count == 0 && p.pruned })
	}
	elapsed := r.now.Sub(r.hour.Start())
	expected := float64(r.Previous) * elapsed.Hours()
	if r.Previous > 0 && elapsed >= time.Minute && (r.Count > 0 || expected >= 1) && precise(r.Count, r.current) && precise(r.Previous, r.previous) {
		// Records are whole: a rare message that happens to come early is no spike.
		r.Rate, r.HasRate = float64(r.Count)/max(expected, 1), true
	}
}
