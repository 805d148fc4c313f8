package schema

import (
	"slices"
)

// Pruning decides what stays in a set that has grown too large. It is Space-Saving
// with the overestimate kept apart from the count: a score is only ever what was
// seen, and the most that may have been missed serves only to choose the survivors.

// byCeiling is how many survivors are chosen by the most their true count can
// be. A set then misses at most 1/byCeiling of all records for any message. A
// record passes two sets, in the process and in Redis, and 2/300 is under the
// 1% that is promised a place.
const byCeiling = 300

// A Score bounds a message's true count: it is from Count to Count+Missed.
type Score struct {
	Count, Missed uint64
}

func (s Score) ceiling() uint64 { return s.Count + s.Missed }
func (s Score) count() uint64   { return s.Count }

// Prune reorders entries and splits them into keep survivors
// and the rest. The floor is the most that an evicted message's true count can
// be, and so what a message that enters later may have missed.
func Prune[E any](entries []E, keep int, score func(E) *Score) (kept, evicted []E, floor uint64) {
	if len(entries) <= keep {
		return entries, nil, 0
	}
	promote(entries, byCeiling, func(e E) uint64 { return score(e).ceiling() })
	promote(entries[byCeiling:], keep-byCeiling, func(e E) uint64 { return score(e).count() })
	for _, e := range entries[keep:] {
		floor = max(floor, score(e).ceiling())
	}
	return entries[:keep], entries[keep:], floor
}

// promote moves the n entries of highest rank to the front. Earlier entries
// win ties, which keeps a set from churning.
func promote[E any](entries []E, n int, rank func(E) uint64) {
	ranks := make([]uint64, 0, MaxElements)
	for _, e := range entries {
		ranks = append(ranks, rank(e))
	}
	slices.Sort(ranks)
	top := ranks[len(ranks)-n:]
	lowest := top[0]
	ties, _ := slices.BinarySearch(top, lowest+1)

	front := 0
	for i, e := range entries {
		r := rank(e)
		if r < lowest || r == lowest && ties == 0 {
			continue
		}
		if r == lowest {
			ties--
		}
		entries[front], entries[i] = e, entries[front]
		front++
	}
}
