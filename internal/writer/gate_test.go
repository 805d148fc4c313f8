package writer

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

const (
	ms      = time.Millisecond
	timeout = 250 * ms
)

func TestWhoWaits(t *testing.T) {
	type write struct {
		took, roundTrip time.Duration
		awaited         bool
		pause           time.Duration
	}
	writes := func(n int, took time.Duration) []write { return slices.Repeat([]write{{took, took, true, 0}}, n) }
	for _, tc := range []struct {
		name             string
		missed           bool
		writes           []write
		ordinary, urgent obstacle
	}{
		{"at first", false, nil, none, none},
		{"a tenth of the timeout, for ever", false, writes(1000, 25*ms), none, none},
		{"a short job far away", false, writes(30, 30*ms), none, none},
		{"and slow to connect", false, append(writes(1, 900*ms), writes(30, 30*ms)...), none, none},
		{"a line every second, far away", false, slices.Repeat([]write{{40 * ms, 40 * ms, true, time.Second}}, 1000), none, none},
		{"ten lines a second", false, slices.Repeat([]write{{40 * ms, 40 * ms, true, 60 * ms}}, 40), slow, none},
		{"a service far away", false, writes(40, 30*ms), slow, none},
		{"one quick write ends slowness", false, append(writes(40, 30*ms), writes(1, ms)...), none, none},
		{"and starts the allowance again", false, slices.Concat(writes(30, 30*ms), writes(1, ms), writes(30, 30*ms)), none, none},
		{"slow writes that nobody waited for", false, slices.Repeat([]write{{100 * ms, 100 * ms, false, 0}}, 100), none, none},
		{"do not end slowness either", false, append(writes(40, 30*ms), write{30 * ms, 30 * ms, false, 0}), slow, none},
		{"nor do short pauses", false, append(writes(40, 30*ms), slices.Repeat([]write{{30 * ms, 30 * ms, true, 300 * ms}}, 1000)...), slow, none},
		{"but a long pause does, however long it has lasted", false, append(writes(5000, 30*ms), write{30 * ms, 30 * ms, true, 6 * time.Second}), none, none},
		{"a missed timeout", true, nil, down, down},
		{"then a late write", true, writes(1, 300*ms), down, down},
		{"then a write in time", true, writes(1, 200*ms), none, none},
		{"then a write that waited out the outage", true, []write{{time.Minute, ms, false, 0}}, none, none},
	} {
		g, now := gate{timeout: timeout, down: tc.missed}, time.Unix(1e9, 0)
		for _, w := range tc.writes {
			now = now.Add(w.pause + w.took)
			g.wrote(w.took, w.roundTrip, w.awaited, now)
		}
		if ordinary, urgent := g.obstacle(now, false, false), g.obstacle(now, true, false); ordinary != tc.ordinary || urgent != tc.urgent {
			t.Errorf("%s: obstacles %v and, at Error, %v; want %v and %v", tc.name, ordinary, urgent, tc.ordinary, tc.urgent)
		}
	}
}

// Calls fall due at a steady pace and take package log's mutex in turn.
func TestWhoWaitsThroughPackageLog(t *testing.T) {
	const many = 1 << 30
	for _, tc := range []struct {
		name             string
		write, every     time.Duration
		goroutines       int // if few, each logs again only once it has returned
		wantSomeDiverted bool
	}{
		{"one goroutine in a loop", 15 * ms, 0, 1, false},
		{"one goroutine, far away", 200 * ms, 0, 1, false},
		{"a few goroutines in loops", 5 * ms, 0, 8, false},
		{"64 goroutines on loopback", ms / 10, 0, 64, false},
		{"a modest rate", 15 * ms, 20 * ms, many, false},
		{"half of what the mutex can pass", ms, 2 * ms, many, false},
		{"200 goroutines", 5 * ms, 0, 200, true},
		{"a burst on loopback", ms / 20, 0, many, true},
		{"1,000 a second at 1 ms", 11 * ms / 10, ms, many, true},
		{"1,000 a second at 15 ms", 15 * ms, ms, many, true},
	} {
		g := gate{timeout: timeout, writes: 2, roundTrip: tc.write}
		start := time.Unix(1e9, 0)
		free, changes, wasCrowded, returned := start, 0, false, map[int]time.Time{}
		for i := range 5000 {
			due, goroutine := start.Add(time.Duration(i)*tc.every), func() string { return fmt.Sprint(i % tc.goroutines) }
			if last, ok := returned[i%tc.goroutines]; ok {
				due = last
			}
			if free = free.Add(10 * time.Microsecond); due.After(free) {
				free = due
			}
			g.arrive(free, goroutine)
			isCrowded := g.obstacle(free, false, true) == crowded
			if isCrowded != wasCrowded {
				changes++
			}
			if wasCrowded = isCrowded; !isCrowded {
				free = free.Add(tc.write)
				g.leave(free, goroutine, false)
			}
			if returned[i%tc.goroutines] = free; free.Sub(due) > timeout {
				t.Fatalf("%s: call %d took %v", tc.name, i, free.Sub(due))
			}
		}
		if tc.wantSomeDiverted != (changes == 1) || changes > 1 {
			t.Errorf("%s: calls stopped or resumed waiting %d times", tc.name, changes)
		}
		if g.arrive(free.Add(time.Second), func() string { return "later" }); g.obstacle(free, false, true) != none {
			t.Errorf("%s: a call a second later does not wait", tc.name)
		}
	}
}
