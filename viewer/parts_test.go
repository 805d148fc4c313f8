package viewer

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestChartLinesUpServicesReadInDifferentMinutes(t *testing.T) {
	noon := time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)
	readAt := func(now time.Time, last int64) *service {
		return &service{now: now, activity: map[show.Severity][]int64{show.SeverityNamed("critical"): append(make([]int64, hour.columns-1), last)}}
	}
	rows := chart(hour, []*service{readAt(noon.Add(-time.Second), 7), readAt(noon, 2), {}}, 0)
	for i, want := range [][]string{{"T11:59:00Z", ">7 critical<"}, {"T12:00:00Z", ">2 critical<"}} {
		if row := rows[len(rows)-2+i]; !strings.Contains(row, want[0]) || !strings.Contains(row, want[1]) {
			t.Errorf("%s lacks one of %q", row, want)
		}
	}
}

func TestMemoryForgetsTheIdlestAndThenAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := memory[string, int]{limit: 2}
		for _, key := range []string{"a", "b", "a", "c"} {
			m.getOr(key, new(1))
			time.Sleep(time.Second)
		}
		has := func(key string) bool { return m.get(key) != nil }
		if !has("a") || has("b") || !has("c") {
			t.Errorf("it holds %v", m.entries)
		}
		time.Sleep(idleLife + time.Second)
		if has("a") || has("c") {
			t.Errorf("after a long rest it holds %v", m.entries)
		}
	})
}

func TestALineFromAFastClockSinksAsOthersCome(t *testing.T) {
	noon := time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)
	stored := []redislog.Line{{Raw: "fast", Time: noon.Add(7 * time.Minute)}, {Raw: "later", Time: noon.Add(time.Second)}}
	lines := newLines(stored, newLines(stored[:1], nil, noon), noon.Add(2*time.Second))
	if slices.SortFunc(lines, newestFirst); lines[0].Raw != "later" {
		t.Errorf("the newest line is %q", lines[0].Raw)
	}
}

func TestAServiceStaysChangedUntilItIsRead(t *testing.T) {
	_, client := redistest.Mini(t)
	summary := redislog.Service{Name: "api", Totals: []redislog.Total{{Count: 1}}}
	svc := newService(summary, newService(summary, nil))
	if !svc.changed {
		t.Error("a service that has never been read is taken as unchanged")
	}
	if err := svc.read(t.Context(), redislog.NewReader(client), hour, maxLines); err != nil {
		t.Fatal(err)
	}
	if newService(summary, svc).changed {
		t.Error("the same summary is taken as a change")
	}
	summary.Totals = []redislog.Total{{Count: 2}}
	if !newService(summary, svc).changed || svc.changed {
		t.Error("a new count must change the next snapshot's service, and not the last one's")
	}
}
