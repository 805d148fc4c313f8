package read

import (
	"slices"
)

// leastSample is how many records it takes to tell what share of them a pattern has.
const leastSample = 60

// A sample stands for a history's rare messages once there were too many to keep.
// More are left of the latest minutes, so as they stand every pattern that has an
// ID in its text would seem to be rising. Its counts are by minute of the window.
type sample struct {
	all  []int64 // the records of rare messages, kept or not
	kept []int64 // those in the sample
}

// isSampled reports whether the row is a pattern that may have lost some of its variants.
func (r *Row) isSampled() bool {
	hours := r.lastTwoHours()
	return len(r.messages) > 1 && slices.ContainsFunc(hours, (*period).isShort) && !slices.ContainsFunc(hours, (*period).lacksDetails)
}

// split adds up the minutes of the frequent ones among messages, and of the rare ones
// that are in the sample. Those are the ones whose texts the details keep, which go
// by a hash. A set would be no fair sample: it breaks ties by the text.
func (h *history) split(messages []*message) (frequent, sampled []int64) {
	frequent, sampled = make([]int64, h.len()), make([]int64, h.len())
	for _, p := range h.lastTwoHours() {
		for _, m := range messages {
			if d := p.detailsOf(m); d.Count > max(p.details.Floor, 1) {
				h.add(frequent, p.hour, d.Minutes)
			} else if h.summary.Texts[m.id] != "" {
				h.add(sampled, p.hour, d.Minutes)
			}
		}
	}
	return frequent, sampled
}

// estimate raises the row's counts by minute to its share of the sample at about each
// time. It returns how many records one in the sample stands for, on average.
func (r *Row) estimate(counts []int64) (weight float64) {
	if r.sample == nil {
		frequent, kept := r.split(r.history.messages)
		r.sample = &sample{slices.Clone(r.minutes), kept}
		for m, n := range frequent {
			r.sample.all[m] -= n
		}
	}
	frequent, own := r.split(r.messages)
	if sum(own) == 0 {
		return 0
	}
	for end := len(counts); end > 0; {
		start, kept := end, int64(0)
		// The earliest minutes join the ones after them, if they are too few to stand alone.
		for start > 0 && (kept < leastSample || sum(r.sample.kept[:start]) < leastSample/2) {
			start--
			kept += r.sample.kept[start]
		}
		share := float64(sum(own[start:end])) / float64(max(kept, 1))
		for m := start; m < end; m++ {
			counts[m] = max(counts[m], frequent[m]+int64(share*float64(r.sample.all[m])+0.5))
		}
		all := float64(sum(r.sample.all[start:end]))
		weight, end = weight+all*all/float64(max(kept, 1)), start
	}
	return weight / float64(max(sum(r.sample.all), 1))
}
