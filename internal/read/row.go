package read

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// A Row is one message of a name and severity, or several that share a pattern.
// Its fields are those of the root package's Message, which describes them.
type Row struct {
	Rank
	Pattern  string
	Variants int
	Folded   []*Row

	Count, Previous                int64
	LowerBound, PreviousLowerBound bool
	HasPrevious, New, HasRate      bool
	Rate                           float64

	Minutes             []int64
	Hours               []HourCount
	FirstSeen, LastSeen time.Time
	Trend               string
	TrendSince          time.Time

	Causes                     []Cause
	OtherCauses, UnknownCauses int64
	Example                    string

	*view
	messages []*message
}

// An HourCount is a count in one hour.
type HourCount struct {
	Hour  time.Time
	Count int64
}

// A view is the periods of a history that some rows count.
type view struct {
	*history
	current  []*period      // they make Count
	previous []*period      // the hour before, if the rows compare with it
	since    details.Minute // if not zero, Count is a sum from then on
	of       schema.Hour    // the rows' hour
}

// row adds up messages, as far as ranking them needs. The rest is left to [Row.complete].
func (v *view) row(text string, messages []*message) *Row {
	r := &Row{Rank: Rank{Name: v.name(), Severity: v.severity(), Text: text}, view: v, messages: messages}
	for _, m := range messages {
		for _, p := range v.current {
			r.Count += v.countSince(p, m)
			r.LowerBound = r.LowerBound || v.mayUnderstate(p, m)
		}
		for _, p := range v.previous {
			r.Previous += p.count(m)
			r.PreviousLowerBound = r.PreviousLowerBound || p.isShort()
		}
	}
	if r.Total = r.Count + r.Previous; v.of != schema.NoHour {
		r.Hour = v.of.Start()
	}
	if r.Summed = v.since != 0; r.Summed && len(v.current) > 0 {
		// Without details, only the two newest hours that had records are known.
		oldest := v.current[len(v.current)-1]
		r.LowerBound = r.LowerBound || oldest.inLast && oldest.lacksDetails() && oldest.hour > v.since.Hour()
	}
	r.Pace = r.pace()
	r.judge()
	return r
}

// countSince returns the count of m in p, less the records that are known to be too early.
func (v *view) countSince(p *period, m *message) int64 {
	n := p.count(m)
	if minutes := p.detailsOf(m).Minutes; minutes != nil && p.hour == v.since.Hour() {
		for _, early := range minutes[:v.since%60] {
			n -= int64(early)
		}
	}
	return n
}

// pace returns how many records a minute have come lately. It takes those of this
// hour whose minutes are unknown as spread evenly.
func (r *Row) pace() float64 {
	var late, unknown int64
	from := r.last - lately + 1
	for _, p := range r.periods {
		if p.hour < from.Hour() {
			break
		}
		for _, m := range r.messages {
			var known int64
			if minutes := p.detailsOf(m).Minutes; minutes != nil {
				for minute, n := range minutes {
					if known += int64(n); details.Minute(p.hour*60)+details.Minute(minute) >= from {
						late += int64(n)
					}
				}
			}
			if p.hour == r.hour {
				unknown += p.count(m) - known
			}
		}
	}
	return float64(late)/lately + float64(unknown)/float64(r.last%60+1)
}

// countIn returns how often the row's messages came in an hour.
func (r *Row) countIn(hour schema.Hour) (n int64) {
	for _, p := range r.periods {
		if p.hour == hour {
			for _, m := range r.messages {
				n += p.count(m)
			}
		}
	}
	return n
}

// seen returns when the row's messages first and last came. Either is zero if
// a set has records that the details lack, and that may lie beyond it.
func (r *Row) seen() (span details.Span) {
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

// judge sets when the row came, and its trend.
func (r *Row) judge() {
	counts, seen := make([]int64, r.len()), r.seen()
	r.FirstSeen, r.LastSeen = startOf(seen.First), startOf(seen.Last)
	for _, p := range r.periods {
		for _, m := range r.messages {
			r.add(counts, p.hour, p.detailsOf(m).Minutes)
		}
	}
	known, all := sum(counts), r.countIn(r.hour)+r.countIn(r.hour-1)
	if known > 0 || all == 0 && seen.Last != 0 {
		r.Minutes = lastHour(counts)
	}
	r.HasPrevious = r.established && r.of == r.hour && !r.Summed
	switch {
	case all == 0:
		if seen.Last != 0 && r.Total >= leastToStop {
			r.Trend, r.TrendSince = TrendStopped, r.LastSeen
		}
	case 10*known < 9*all:
		// While writers are upgraded, the growing share that has minutes would pass for a rise.
		r.compareHours(seen)
	default:
		t := timeline{
			counts: counts, active: r.active,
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
func (r *Row) compareHours(seen details.Span) {
	if r.Summed || r.of != r.hour {
		return
	}
	// A message that comes every few hours is not new each time.
	cameBefore := seen.First != 0 && seen.First.Hour() < r.hour ||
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

// maxFolded is how many of a folded row's messages it lists.
const maxFolded = 20

// complete fills in all that ranking did not need.
func (r *Row) complete() {
	r.addCauses()
	r.findPatterns()
	r.Pattern, r.Variants = r.messages[0].pattern, len(r.messages)
	if r.Summed {
		for _, p := range slices.Backward(r.current) {
			count := HourCount{Hour: p.hour.Start()}
			for _, m := range r.messages {
				count.Count += r.countSince(p, m)
			}
			if count.Count > 0 {
				r.Hours = append(r.Hours, count)
			}
		}
	}
	if len(r.messages) > 1 {
		rows := r.rowsOf(r.messages)
		slices.SortFunc(rows, func(a, b *Row) int { return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Text, b.Text)) })
		r.Folded = rows[:min(len(rows), maxFolded)]
		for _, row := range r.Folded {
			row.New = row.New && r.New
			row.complete()
		}
	}
}
