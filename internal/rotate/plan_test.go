package rotate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/schema"
)

func TestDecide(t *testing.T) {
	const now, none = 100, schema.NoHour
	slot := func(h schema.Hour) Stored { return Stored{Hour: h, TTL: time.Hour, Size: 1} }
	empty := Stored{Hour: none, TTL: -2}
	for _, tc := range []struct {
		name              string
		current, previous Stored
		hours             []schema.Hour
		want              Plan
	}{
		{"same hour touches no label", slot(100), slot(99), []schema.Hour{100}, Plan{Current: 100, Previous: 99}},
		{"nor does a late record", slot(100), slot(99), []schema.Hour{99, 50}, Plan{Current: 100, Previous: 99}},
		{"nor one from the future", slot(100), empty, []schema.Hour{101}, Plan{Current: 100, Previous: none}},
		{"nor a fast writer's hour", slot(101), slot(100), []schema.Hour{100}, Plan{Current: 101, Previous: 100}},
		{"a replay opens its own hour", empty, empty, []schema.Hour{7}, Plan{Current: 7, Previous: none, OpenCurrent: true}},
		{"next hour", slot(99), slot(98), []schema.Hour{99, 100},
			Plan{Current: 100, Previous: 99, DropPrevious: true, Shift: true, OpenCurrent: true, OpenPrevious: true}},
		{"two newer hours", slot(90), slot(89), []schema.Hour{100, 95},
			Plan{Current: 100, Previous: 95, DropPrevious: true, DropCurrent: true, OpenCurrent: true, OpenPrevious: true}},
		{"late record replaces an older last", slot(100), slot(90), []schema.Hour{99},
			Plan{Current: 100, Previous: 99, DropPrevious: true, OpenPrevious: true}},
		{"an empty set displaces nothing", Stored{Hour: 99, TTL: time.Hour}, slot(98), []schema.Hour{100},
			Plan{Current: 100, Previous: 98, OpenCurrent: true}},
		{"both sets are of this hour", slot(500), slot(100), []schema.Hour{100},
			Plan{Current: 100, Previous: none, Merge: true, DropPrevious: true, OpenCurrent: true}},
		{"labels in the wrong order", slot(90), slot(95), []schema.Hour{90}, Plan{Current: 90, Previous: none, DropPrevious: true}},
		{"no TTL", Stored{Hour: 100, TTL: -1, Size: 1}, empty, []schema.Hour{100}, Plan{Current: 100, Previous: none, OpenCurrent: true}},
		{"last is about to expire", slot(100), Stored{Hour: 9, TTL: time.Second, Size: 1}, []schema.Hour{9},
			Plan{Current: 100, Previous: 9, OpenPrevious: true}},
	} {
		if diff := cmp.Diff(tc.want, Decide(tc.current, tc.previous, tc.hours, now)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}
