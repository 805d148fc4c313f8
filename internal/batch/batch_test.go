package batch

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

func TestShedKeepsTheNewestLinesInOrder(t *testing.T) {
	const lineBytes = 10_000
	for _, limit := range []int{3, 150, 1000} {
		b := New(limit)
		for range 2 { // the second time on reused memory
			b.Reset()
			var want, got []string
			for i := range 1234 {
				const overhead = len(`{"level":"INFO","msg":""}`)
				var r Record
				r.Line.Render(line.Plain, &slog.Record{Message: fmt.Sprintf("%-*d", lineBytes-overhead, i)})
				b.Add(&r, false)
				b.Shed(nil)
				want = append(want, fmt.Sprint(i))
			}
			for l := range b.Lines() {
				got = append(got, strings.TrimSpace(line.Parse(string(l.Append(nil)), 0).Message))
			}
			if diff := cmp.Diff(want[1234-min(limit, backlogLineBytes/lineBytes):], got); diff != "" {
				t.Errorf("limit %d (-want +got):\n%s", limit, diff)
			}
		}
	}
}

func TestManyHoursReduceToTheNewest(t *testing.T) {
	now := schema.HourOf(time.Now())
	b := New(1)
	for h := range schema.Hour(maxHours - 2) {
		b.Add(&Record{Minute: details.Minute(now-h) * 60}, false)
	}
	for _, ahead := range []schema.Hour{5, 900, 70} {
		b.Add(&Record{Minute: details.Minute(now+ahead) * 60}, false)
	}
	got := map[schema.Hour]uint64{}
	for _, tally := range b.Tallies() {
		got[tally.Hour-now] = tally.Messages.Entries[0].Count
	}
	if diff := cmp.Diff(map[schema.Hour]uint64{900: 3, 0: 1, -1: 1}, got); diff != "" {
		t.Errorf("counts by hours from now (-want +got):\n%s", diff)
	}
}
