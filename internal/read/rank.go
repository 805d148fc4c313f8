package read

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/mask"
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

// A Ranking is as the root package's.
type Ranking struct {
	Now, Since      time.Time
	Live, Stale     []*Row
	More, MoreStale int
	Activity        []Activity
}

// An Activity is as the root package's.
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
	for _, h := range historiesOf(tallies, w, from) {
		if !h.selected() {
			continue
		}
		activity := h.activity()
		for _, v := range h.views(since) {
			rows := v.rowsOf(v.messagesIn(slices.Concat(v.current, v.previous)))
			activity.NewMessages += v.countNew(rows)
			rows = slices.DeleteFunc(rows, func(r *Row) bool {
				return r.Total == 0 || k.Match != nil && !k.Match(r.Name, r.Severity, r.Text)
			})
			if k.Fold {
				rows = v.fold(rows)
			}
			if v.of == w.hour {
				ranking.Live = append(ranking.Live, rows...)
			} else {
				ranking.Stale = append(ranking.Stale, rows...)
			}
		}
		ranking.Activity = append(ranking.Activity, activity)
	}
	ranking.Live, ranking.More = k.top(ranking.Live)
	ranking.Stale, ranking.MoreStale = k.top(ranking.Stale)
	return ranking
}

// top returns the highest rows, complete, and how many it left out.
func (k Ranker) top(rows []*Row) (_ []*Row, more int) {
	slices.SortFunc(rows, func(a, b *Row) int { return a.Compare(&b.Rank) })
	n := min(len(rows), k.Limit)
	for _, row := range rows[:n] {
		row.complete()
	}
	return rows[:n], len(rows) - n
}

// views returns the view of the present, and without since one more for each set
// that has not rotated because nothing has been logged for longer.
func (h *history) views(since details.Minute) []*view {
	views := []*view{{history: h, since: since, of: h.hour}}
	for _, p := range h.periods {
		switch present := views[0]; {
		case since != 0:
			if p.hour >= since.Hour() && h.isKept(p) {
				present.current = append(present.current, p)
			}
		case p.hour == h.hour:
			present.current = []*period{p}
		case p.hour == h.hour-1:
			present.previous = []*period{p}
		case p.counts != nil && !p.inLast:
			views = append(views, &view{history: h, current: []*period{p}, of: p.hour})
		}
	}
	return views
}

// rowsOf returns a row for each of messages.
func (v *view) rowsOf(messages []*message) []*Row {
	rows := make([]*Row, len(messages))
	for i, m := range messages {
		rows[i] = v.row(m.text, messages[i:i+1:i+1])
	}
	return rows
}

// fold merges the rows whose messages share a pattern. The merged row is made as
// any other, so its trend is that of the sum.
func (v *view) fold(rows []*Row) []*Row {
	v.findPatterns()
	byPattern := make(map[string][]*Row)
	for _, row := range rows {
		pattern := row.messages[0].pattern
		byPattern[pattern] = append(byPattern[pattern], row)
	}
	folded := make([]*Row, 0, len(byPattern))
	for pattern, alike := range byPattern {
		if len(alike) == 1 {
			folded = append(folded, alike[0])
			continue
		}
		var messages []*message
		for _, row := range alike {
			messages = append(messages, row.messages...)
		}
		slices.SortFunc(messages, func(a, b *message) int { return cmp.Compare(a.id, b.id) }) // for the same examples each time
		folded = append(folded, v.row(pattern, messages))
	}
	return folded
}

// countNew returns how many patterns are new. It clears New in the rows of an old
// pattern: the next "order 1234 is late" is no news.
func (v *view) countNew(rows []*Row) int {
	if !slices.ContainsFunc(rows, func(r *Row) bool { return r.New }) {
		return 0
	}
	isNew := make(map[string]bool)
	for _, row := range v.fold(rows) {
		if row.New {
			isNew[row.messages[0].pattern] = true
		}
	}
	for _, row := range rows {
		row.New = row.New && (row.Trend == "" || isNew[row.messages[0].pattern])
	}
	return len(isNew)
}

// findPatterns gives every message its pattern, once.
func (h *history) findPatterns() {
	if h.hasPatterns {
		return
	}
	h.hasPatterns = true
	messages := slices.Collect(maps.Values(h.messages))
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.text
	}
	for i, pattern := range mask.Patterns(texts) {
		messages[i].pattern = pattern
	}
}

func (h *history) activity() Activity {
	a := Activity{Name: h.name(), Severity: h.severity(), Minutes: lastHour(h.minutes), Hours: make([]int64, details.HistoryHours+1)}
	for _, t := range h.tallies {
		a.Records += t.records
	}
	for _, p := range h.periods {
		if h.isKept(p) {
			a.Hours[details.HistoryHours-(h.hour-p.hour)] = p.total()
		}
	}
	return a
}
