package schema

import (
	"math/rand/v2"
	"testing"
)

func TestPruneKeepsItsBounds(t *testing.T) {
	type entry struct {
		message int
		Score
	}
	for seed := range uint64(5) {
		rng := rand.New(rand.NewPCG(seed, 3))
		zipf := rand.NewZipf(rng, 1.01+rng.Float64()/4, 50, 1e6)
		var entries []*entry
		var floor uint64
		set, truth := map[int]*entry{}, map[int]uint64{}

		const records = 100_000
		for i := range records {
			message := int(zipf.Uint64()) + i/30_000*1000 // what is frequent changes
			truth[message]++
			if set[message] == nil {
				if len(entries) == MaxElements {
					kept, evicted, f := Prune(entries, ExactMessages, func(e *entry) *Score { return &e.Score })
					for _, e := range evicted {
						delete(set, e.message)
					}
					entries, floor = kept, max(floor, f)
				}
				set[message] = &entry{message, Score{Missed: floor}}
				entries = append(entries, set[message])
			}
			set[message].Count++
		}

		if floor == 0 || floor > records/byCeiling {
			t.Errorf("seed %d: the floor is %d", seed, floor)
		}
		for message, n := range truth {
			if e := set[message]; e == nil && n > floor || e != nil && (e.Count > n || e.ceiling() < n) {
				t.Fatalf("seed %d: a message logged %d times is %+v under the floor %d", seed, n, e, floor)
			}
		}
	}
}

func TestPruneKeepsHighCountsAgainstAFloodOfNewcomers(t *testing.T) {
	var entries []*Score
	for range 500 {
		entries = append(entries, &Score{Count: 1, Missed: 99}, &Score{Count: 60})
	}
	_, evicted, floor := Prune(entries, ExactMessages, func(s *Score) *Score { return s })
	for _, s := range evicted {
		if s.Count == 60 {
			t.Fatal("a count of 60 was evicted")
		}
	}
	if len(evicted) != 200 || floor != 100 {
		t.Errorf("evicted %d under the floor %d, want 200 under 100", len(evicted), floor)
	}
}
