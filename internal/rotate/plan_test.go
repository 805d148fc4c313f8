package rotate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/hour"
)

func TestDecide(t *testing.T) {
	const now, none = 100, hour.None
	slot := func(h hour.Hour) Stored { return Stored{Hour: h, TTL: time.Hour, Size: 1} }
	empty := Stored{Hour: none, TTL: -2}
	for _, tc := range []struct {
		name              string
		current, previous Stored
		hours             []hour.Hour
		want              Plan
	}{
		{"same hour touches no label", slot(100), slot(99), []hour.Hour{100}, Plan{Current: 100, Previous: 99}},
		{"nor does a late record", slot(100), slot(99), []hour.Hour{99, 50}, Plan{Current: 100, Previous: 99}},
		{"nor one from the future", slot(100), empty, []hour.Hour{101}, Plan{Current: 100, Previous: none}},
		{"nor a fast writer's hour", slot(101), slot(100), []hour.Hour{100}, Plan{Current: 101, Previous: 100}},
		{"a replay opens its own hour", empty, empty, []hour.Hour{7}, Plan{Current: 7, Previous: none, OpenCurrent: true}},
		{"next hour", slot(99), slot(98), []hour.Hour{99, 100},
			Plan{Current: 100, Previous: 99, DropPrevious: true, Shift: true, OpenCurrent: true, OpenPrevious: true}},
		{"two newer hours", slot(90), slot(89), []hour.Hour{100, 95},
			Plan{Current: 100, Previous: 95, DropPrevious: true, DropCurrent: true, OpenCurrent: true, OpenPrevious: true}},
		{"late record replaces an older last", slot(100), slot(90), []hour.Hour{99},
			Plan{Current: 100, Previous: 99, DropPrevious: true, OpenPrevious: true}},
		{"an empty set displaces nothing", Stored{Hour: 99, TTL: time.Hour}, slot(98), []hour.Hour{100},
			Plan{Current: 100, Previous: 98, OpenCurrent: true}},
		{"both sets are of this hour", slot(500), slot(100), []hour.Hour{100},
			Plan{Current: 100, Previous: none, Merge: true, DropPrevious: true, OpenCurrent: true}},
		{"labels in the wrong order", slot(90), slot(95), []hour.Hour{90}, Plan{Current: 90, Previous: none, DropPrevious: true}},
		{"no TTL", Stored{Hour: 100, TTL: -1, Size: 1}, empty, []hour.Hour{100}, Plan{Current: 100, Previous: none, OpenCurrent: true}},
		{"last is about to expire", slot(100), Stored{Hour: 9, TTL: time.Second, Size: 1}, []hour.Hour{9},
			Plan{Current: 100, Previous: 9, OpenPrevious: true}},
	} {
		if diff := cmp.Diff(tc.want, Decide(tc.current, tc.previous, tc.hours, now)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}
