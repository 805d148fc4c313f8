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
	seen     details.Span
	judged   bool
	weight   float64 // of each record that its minutes were estimated from; zero if they are counts
}

// An HourCount is a count in one hour.
type HourCount struct {
	Hour  time.Time
	Count int64
}

// row adds up the counts of messages. The rest is left to [weighed] and [Row.complete].
func (v *view) row(text string, messages []*message) *Row {
	r := &Row{Rank: Rank{Name: v.stream.Name, Severity: v.stream.Severity, Text: text}, view: v, messages: messages}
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
	return r
}

// weighed fills in all else that ranking needs of rows.
func weighed(rows []*Row) []*Row {
	for _, r := range rows {
		r.Pace, r.seen = r.pace(), r.findSeen()
		// Judging is slow, and most rows will not make the limit. It cannot wait for a row that
		// may be new, since those are counted, or may have stopped, since that lowers its rank.
		if r.seen.First == 0 || r.last-r.seen.First < 60 || r.Pace > 0 && r.last-r.seen.Last > leastLull {
			r.judge()
		}
	}
	return rows
}

// pace returns how many records a minute have come lately. It takes those of this
// hour whose minutes are unknown as spread evenly.
func (r *Row) pace() float64 {
	if r.isSampled() {
		counts := r.byMinute()
		return float64(sum(counts[len(counts)-lately:])) / lately
	}
	var late, unknown int64
	from := r.last - lately + 1
	for _, p := range r.periods {
		if p.hour < from.Hour() {
			break
		}
		for _, m := range r.messages {
			var known int64
			if minutes := p.detailsOf(m).Minutes; minutes != nil {
				known, late = sum(minutes[:]), late+sum(minutes[max(from-details.Minute(p.hour*60), 0):])
			}
			if p.hour == r.hour {
				unknown += p.count(m) - known
			}
		}
	}
	return float64(late)/lately + float64(unknown)/float64(r.last%60+1)
}

// maxFolded is how many of a folded row's messages it lists.
const maxFolded = 20

// complete fills in all that ranking did not need.
func (r *Row) complete() {
	if !r.judged {
		r.judge()
	}
	r.HasPrevious = r.established && r.of == r.hour && !r.Summed
	r.FirstSeen, r.LastSeen = startOf(r.seen.First), startOf(r.seen.Last)
	if counts := r.byMinute(); sum(counts) > 0 || r.seen.Last != 0 && r.seen.Last < r.first {
		r.Minutes = slices.Clone(lastHour(counts))
	}
	// Variants that came only before the view count for the trend, but not for what follows.
	r.messages = r.counted(r.messages)
	slices.SortFunc(r.messages, func(a, b *message) int { return cmp.Compare(a.id, b.id) }) // for the same examples each time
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
		r.Folded = weighed(rows[:min(len(rows), maxFolded)])
		for _, row := range r.Folded {
			row.New = row.New && r.New
			row.complete()
		}
	}
}
