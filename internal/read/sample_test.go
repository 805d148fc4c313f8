package read

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// flooded returns a stream in which every record had a message of its own, from the
// start of the hour before until now. paces gives each format's records in a minute.
func flooded(now time.Time, paces func(ago int) map[string]int) *tally {
	t, id := start(0, nil), 0
	t.sets[1].hour = thisHour - 1
	w := windowAt(now)
	for minute := w.first; minute <= w.last; minute++ {
		e, s := details.Encoder{Retention: 24 * time.Hour}, &t.sets[thisHour-minute.Hour()]
		var minutes details.Minutes
		minutes[minute%60] = 1
		pace := paces(int(w.last - minute))
		for _, format := range slices.Sorted(maps.Keys(pace)) {
			for range pace[format] {
				id++
				text := fmt.Sprintf(format, id)
				e.Message(minute.Hour(), schema.ID(text), text, schema.Score{Count: 1}, &minutes)
				s.counts = append(s.counts, member{text, 1})
			}
		}
		s.counts = s.counts[max(len(s.counts)-schema.ExactMessages, 0):]
		s.total = int64(len(s.counts))
		elements := e.Elements()
		if minute%20 == 0 {
			elements, t.details = append(details.Merge(t.details, minute), elements...), nil
		}
		for _, element := range elements {
			t.details = append(t.details, string(element))
		}
	}
	return t
}

func TestPatternsWithTooManyVariantsKeepTheirTrends(t *testing.T) {
	now := thisHour.Start().Add(25 * time.Minute)
	stream := flooded(now, func(ago int) map[string]int {
		paces := map[string]int{"served request %d": 60, "order %d is late": 20}
		if ago < 6 {
			paces["no reply for order %d"] = 150
		}
		return paces
	})
	rows := Query{Limit: 10, Fold: true}.rank([]*tally{stream}, now).Live
	var got []string
	for _, r := range rows {
		got = append(got, r.Text+": "+r.Trend)
	}
	if diff := cmp.Diff([]string{"no reply for order <*>: rising", "served request <*>: steady", "order <*> is late: steady"}, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
	if pace := sum(rows[1].Minutes[:40]) / 40; pace < 45 || pace > 75 {
		t.Errorf("60 a minute are put at %d", pace)
	}
}

func TestPatternsWithTooManyVariantsRankByTheirPace(t *testing.T) {
	now := thisHour.Start().Add(41 * time.Minute)
	at := func(pace int) *tally {
		return flooded(now, func(int) map[string]int { return map[string]int{"served request %d": pace} })
	}
	rows := Query{Limit: 10, Fold: true}.rank([]*tally{under("a", 1, at(30)), under("b", 1, at(33))}, now).Live
	if diff := cmp.Diff([]float64{33, 30}, []float64{rows[0].Pace, rows[1].Pace}); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
