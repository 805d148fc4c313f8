package read

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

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

// A Ranker selects the messages of some streams, and ranks them.
type Ranker struct {
	Lowest   int       // severity
	Since    time.Time // if not zero, counts are sums from then on
	Limit    int
	Fold     bool
	Examples bool
	Match    func(name string, severity int, text string) bool // nil matches every message
}

// A Ranking is what a Ranker found. The root package's Ranking describes its fields.
type Ranking struct {
	Now, Since      time.Time
	Live, Stale     []*Row
	More, MoreStale int
	Activity        []Activity
}

// An Activity is how much a name logged at one severity, whatever the messages.
type Activity struct {
	Name           string
	Severity       int
	Records        int64
	NewMessages    int
	Minutes, Hours []int64
}

// Run reads streams, which are in order of name and severity, and ranks their messages.
func (k Ranker) Run(ctx context.Context, client redis.UniversalClient, streams []Stream) (Ranking, error) {
	selected := make(map[string]bool)
	for _, s := range streams {
		selected[s.Name] = selected[s.Name] || s.Severity >= k.Lowest
	}
	var tallies []*tally
	for i, s := range streams {
		// The milder severities still tell when a name was logging.
		if want := s.Severity >= k.Lowest; selected[s.Name] {
			tallies = append(tallies, &tally{Stream: &streams[i], wantCurrent: want, wantLast: want, wantDetails: true})
		}
	}
	now, err := readTallies(ctx, client, tallies)
	if err != nil {
		return Ranking{}, err
	}
	ranking := k.rank(tallies, now)
	if k.Examples {
		rows := slices.Concat(ranking.Live, ranking.Stale)
		for _, row := range rows {
			rows = append(rows, row.Folded...)
		}
		err = addExamples(ctx, client, rows)
		for _, row := range rows {
			if len(row.Folded) > 0 {
				row.Example = cmp.Or(row.Example, row.Folded[0].Example)
			}
		}
	}
	return ranking, err
}

func (k Ranker) rank(tallies []*tally, now time.Time) Ranking {
	ranking, w := Ranking{Now: now}, windowAt(now)
	from := w.hour - 3 // far enough to know an hourly job
	var since details.Minute
	if !k.Since.IsZero() {
		since = max(details.MinuteOf(k.Since), details.MinuteOf((w.hour - details.HistoryHours).Start()))
		if since < w.first {
			since -= since % 60
		}
		from, ranking.Since = min(from, since.Hour()), since.Start()
	}
	live, stale := leaders{limit: k.Limit}, leaders{limit: k.Limit}
	for h := range historiesOf(tallies, w, from) {
		activity := h.activity()
		for _, v := range h.views(since) {
			rows, newPatterns := k.rows(v)
			activity.NewMessages += newPatterns
			if v.of == w.hour {
				live.add(rows)
			} else {
				stale.add(rows)
			}
		}
		ranking.Activity = append(ranking.Activity, activity)
	}
	ranking.Live, ranking.More = live.finish()
	ranking.Stale, ranking.MoreStale = stale.finish()
	return ranking
}

// rows returns the rows of v that k selects, and how many of v's patterns are new.
func (k Ranker) rows(v *view) (rows []*Row, newPatterns int) {
	messages := slices.Collect(maps.Values(v.messages))
	// Whether a message is news goes by its pattern, so unfolded rows need those too, if any is new.
	var patterns []*Row
	if k.Fold {
		patterns = v.fold(messages)
		rows = patterns
	} else if rows = v.rowsOf(messages); slices.ContainsFunc(rows, func(r *Row) bool { return r.New }) {
		patterns = v.fold(messages)
	}
	isNew := make(map[string]bool)
	for _, row := range patterns {
		if row.New {
			isNew[row.messages[0].pattern] = true
		}
	}
	if k.Match != nil {
		fails := func(m *message) bool { return !k.Match(v.name(), v.severity(), m.text) }
		if k.Fold {
			rows = v.fold(slices.DeleteFunc(messages, fails))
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
