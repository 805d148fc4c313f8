package read

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
)

// A Rank is what a row is ordered by.
type Rank struct {
	Hour     time.Time
	Pace     float64
	Total    int64
	Summed   bool // Total is for a time that was asked for, and comes before Pace
	Severity int
	Name     string
	Text     string
}

// Compare is negative if a ranks above b.
func (a *Rank) Compare(b *Rank) int {
	if c := b.Hour.Compare(a.Hour); c != 0 {
		return c
	}
	if a.Pace != b.Pace && !a.Summed {
		return cmp.Compare(b.Pace, a.Pace)
	}
	if c := cmp.Or(cmp.Compare(b.Total, a.Total), b.Severity-a.Severity); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Text, b.Text))
}

// A Ranking is what Common found. The root package's Ranking describes its fields.
type Ranking struct {
	Now, Since      time.Time
	Live, Stale     []*Row
	More, MoreStale int
	Activity        []Activity
}

// An Activity is how much a name logged at one severity, whatever the messages.
type Activity struct {
	*Stream
	Records        int64
	NewMessages    int
	Minutes, Hours []int64
}

// Common ranks the messages that q selects.
func (r *Reader) Common(ctx context.Context, q Query) (Ranking, error) {
	streams, err := r.find(ctx, q)
	if err != nil {
		return Ranking{}, err
	}
	selected := make(map[string]bool)
	for _, s := range streams {
		selected[s.Name] = selected[s.Name] || s.Severity >= q.Lowest
	}
	var tallies []*tally
	for _, s := range streams {
		if s.Severity >= q.Lowest {
			tallies = append(tallies, &tally{Stream: s, wantSets: 2, wantDetails: true})
		} else if selected[s.Name] { // the milder severities still tell when a name was logging
			tallies = append(tallies, &tally{Stream: s, wantDetails: true})
		}
	}
	now, err := take(ctx, r, tallies)
	if err != nil {
		return Ranking{}, err
	}
	ranking := q.rank(tallies, now)
	if q.Examples {
		err = r.addExamples(ctx, slices.Concat(ranking.Live, ranking.Stale))
	}
	return ranking, err
}

// rank does no I/O. The tallies are in order of name and severity.
func (q Query) rank(tallies []*tally, now time.Time) Ranking {
	ranking, w := Ranking{Now: now}, windowAt(now)
	from := w.hour - 3 // far enough to know an hourly job
	var since details.Minute
	if !q.Since.IsZero() {
		since = max(details.MinuteOf(q.Since), details.MinuteOf((w.hour - details.HistoryHours).Start()))
		if since < w.first {
			since -= since % 60
		}
		from, ranking.Since = min(from, since.Hour()), since.Start()
	}
	live, stale := leaders{limit: q.Limit}, leaders{limit: q.Limit}
	for _, ofName := range runs(tallies, func(t *tally) string { return t.Name }) {
		for _, h := range historiesOf(ofName, w, from) {
			activity := h.activity()
			for _, v := range h.views(since) {
				rows, newPatterns := q.rows(v)
				activity.NewMessages += newPatterns
				if v.of == w.hour {
					live.add(rows)
				} else {
					stale.add(rows)
				}
			}
			ranking.Activity = append(ranking.Activity, activity)
		}
	}
	ranking.Live, ranking.More = live.finish()
	ranking.Stale, ranking.MoreStale = stale.finish()
	return ranking
}

// rows returns the rows of v that q selects, and how many of v's patterns are new.
func (q Query) rows(v *view) (rows []*Row, newPatterns int) {
	// Whether a message is news goes by its pattern, so unfolded rows need those too, if any is new.
	var patterns []*Row
	if q.Fold {
		patterns = v.fold(v.messages)
		rows = patterns
	} else if rows = weighed(v.rowsOf(v.messages)); slices.ContainsFunc(rows, func(r *Row) bool { return r.New }) {
		patterns = v.fold(v.messages)
	}
	isNew := make(map[string]bool)
	for _, row := range patterns {
		if row.New {
			isNew[row.messages[0].pattern] = true
		}
	}
	if q.MatchMessage != nil {
		fails := func(m *message) bool { return !q.MatchMessage(v.stream, m.text) }
		if q.Fold {
			rows = v.fold(slices.DeleteFunc(slices.Clone(v.messages), fails))
		} else {
			rows = slices.DeleteFunc(rows, func(r *Row) bool { return fails(r.messages[0]) })
		}
	}
	for _, row := range rows {
		// The next "order 1234 is late" is no news.
		row.New = row.New && (row.Trend == "" || isNew[row.messages[0].pattern])
	}
	return rows, len(isNew)
}

// leaders keeps the highest of the rows that it is given, so that the others need not stay in memory.
type leaders struct {
	limit, given int
	rows         []*Row // in order
}

func (l *leaders) add(rows []*Row) {
	l.given += len(rows)
	for _, row := range rows {
		if len(l.rows) < l.limit || row.Compare(&l.rows[l.limit-1].Rank) < 0 {
			i, _ := slices.BinarySearchFunc(l.rows, row, func(a, b *Row) int { return a.Compare(&b.Rank) })
			l.rows = slices.Insert(l.rows[:min(len(l.rows), l.limit-1)], i, row)
		}
	}
}

// finish returns the highest rows, complete, and how many were left out.
func (l *leaders) finish() (rows []*Row, more int) {
	for _, row := range l.rows {
		row.complete()
	}
	return l.rows, l.given - len(l.rows)
}
