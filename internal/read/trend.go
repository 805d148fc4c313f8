package read

import (
	"math"
	"slices"
)

// The trends. A message has none when there is too little to judge.
const (
	TrendNew     = "new"
	TrendRising  = "rising"
	TrendSteady  = "steady"
	TrendFalling = "falling"
	TrendStopped = "stopped"
)

// LeastRatio is how many times one pace must be another for a person to call it a change.
const LeastRatio = 1.5

const (
	// It takes so many records, in so many minutes, to have a pace.
	leastRecords = 10
	leastMinutes = 5
	// It takes so many records to be missed, and so many minutes to stop or to fall.
	leastToStop = 5
	leastLull   = 3

	// Chance gives a log-likelihood ratio this high to about one steady message in 1,000.
	leastEvidence = 8
	// A silence in which so many records were due has a chance of 1 in 1,000.
	leastMissed = 7

	lately = 10 // how many minutes make the pace "now"
)

// A timeline is what a trend is judged from: the minutes of this hour and the one
// before, oldest first. The last is the present one, which is not over.
type timeline struct {
	counts []int64 // of the message
	active []bool  // whether its name logged anything
	weight float64 // if counts are estimates, how many records one known record stands for

	isNew     bool  // it was first seen in the last hour
	withStart bool  // it was first seen as its name began to log
	perHour   int64 // the lesser of its counts in the two hours before these
}

// A verdict is a trend, the minute of the timeline since which it holds, and the
// pace now over the pace before.
type verdict struct {
	trend   string
	since   int
	rate    float64
	hasRate bool
}

// judge returns the trend of t.
func (t timeline) judge() verdict {
	first := slices.IndexFunc(t.counts, func(n int64) bool { return n > 0 })
	if first < 0 {
		return verdict{}
	}
	last := len(t.counts) - 1
	for t.counts[last] == 0 {
		last--
	}
	span := t.counts[first : last+1]
	silence, pause := len(t.counts)-last-2, longestPause(span) // in whole minutes
	if t.isJob() && first > 0 && len(span) < lately {
		pause = 60 // one run of an hourly job
	}
	if silence >= leastLull && sum(span) >= leastToStop && t.due(span, silence) >= leastMissed {
		if silence > pause+pause/4 {
			return verdict{trend: TrendStopped, since: last, hasRate: true}
		}
		if !t.isNew {
			return verdict{} // it has come back from such a silence before
		}
	}
	v := t.compare()
	// Every message of a young service is new, so a change says more.
	if t.isNew && !(t.withStart && (v.trend == TrendRising || v.trend == TrendFalling)) {
		if silence > max(lately, 2*pause) {
			return verdict{}
		}
		return verdict{trend: TrendNew, since: first}
	}
	return v
}

// isJob reports whether the message comes now and then in every hour, and no more than usual.
func (t timeline) isJob() bool {
	busy := 0
	for _, n := range lastHour(t.counts) {
		busy += int(min(n, 1))
	}
	total := sum(lastHour(t.counts))
	return t.perHour > 0 && busy <= 30 && total <= 2*t.perHour && t.perHour <= 2*total
}

// longestPause returns the longest run of empty minutes that has more than a stray record on each side.
func longestPause(counts []int64) (longest int) {
	total, before, run := sum(counts), int64(0), 0
	for _, n := range counts {
		if n == 0 {
			run++
			continue
		}
		if 10*min(before, total-before) >= total {
			longest = max(longest, run)
		}
		before, run = before+n, 0
	}
	return longest
}

// due returns how many independent records the latest pace in counts would have given in so many minutes.
func (t timeline) due(counts []int64, minutes int) float64 {
	noise := max(noiseOf(counts), t.weight)
	steps := appendSteps(nil, counts, 0, noise)
	return steps[len(steps)-1].pace() * float64(minutes) / noise
}

// compare sets the latest pace against the one before it. It leaves out the minutes
// in which the name was silent, so that a start or a restart makes no surge.
func (t timeline) compare() verdict {
	if sum(t.counts) < leastRecords {
		return verdict{}
	}
	counts, minutes := make([]int64, 0, 120), make([]int, 0, 120)
	now := len(t.counts) - 1
	for m, n := range t.counts {
		// The minute in which the name began, and the present one, are not whole and would pass for dips.
		lowStart := 0 < m && m < now && len(counts) == 0 && !t.active[m-1] && n < t.counts[m+1]
		lowEnd := m == now && n <= t.counts[m-1]
		if t.active[m] && !lowStart && !lowEnd {
			counts, minutes = append(counts, n), append(minutes, m)
		}
	}
	if len(counts) < leastMinutes || sum(counts) == 0 {
		return verdict{}
	}
	steps := appendSteps(nil, counts, 0, max(noiseOf(counts), t.weight))
	if n := len(steps); n > 1 && steps[n-1].minutes < leastLull && steps[n-1].pace() < steps[n-2].pace() {
		steps = steps[:n-1]
	}

	// A climb or a descent can take several steps. Find its first within the last hour.
	latest, first := steps[len(steps)-1], len(steps)
	rose := func(i int) bool { return steps[i].pace() > steps[i-1].pace() }
	for first > 1 && now-minutes[steps[first-1].start] < 60 && rose(first-1) == rose(len(steps)-1) {
		first--
	}
	if first == len(steps) || t.isJob() || isUsual(latest, counts[:steps[first].start]) {
		if float64(sum(t.counts)) < leastRecords*t.weight {
			return verdict{} // so small a sample would not have shown a change
		}
		return verdict{trend: TrendSteady, rate: 1, hasRate: true}
	}
	before := steps[first-1]
	before.records = max(before.records, 1) // a rise from nothing has a rate too
	v := verdict{TrendFalling, minutes[steps[first].start], latest.pace() / before.pace(), true}
	if rose(first) {
		v.trend = TrendRising
	}
	return v
}

// isUsual reports whether the pace of latest is nothing new: earlier minutes had it
// for half the time, as before a spike, or again and again, as a periodic job does.
func isUsual(latest step, earlier []int64) bool {
	width := min(latest.minutes, len(earlier), lately)
	want := latest.pace() * float64(width)
	tolerance := max(want/5, 1.5*math.Sqrt(want))
	var windows, alike, times int
	for wasAlike := false; windows+width <= len(earlier); windows++ {
		isAlike := math.Abs(float64(sum(earlier[windows:windows+width]))-want) <= tolerance
		if isAlike {
			if alike++; !wasAlike {
				times++
			}
		}
		wasAlike = isAlike
	}
	return 2*alike >= windows || times >= 2
}

// A step is a run of minutes that have one pace.
type step struct {
	start, minutes int
	records        int64
}

func (s step) pace() float64 { return float64(s.records) / float64(s.minutes) }

func (s step) differsFrom(other step) bool {
	a, b := s.pace(), other.pace()
	return a != b && max(a, b) >= LeastRatio*min(a, b)
}

// fit is the log-likelihood of s as a Poisson process, less terms that cancel out.
func (s step) fit() float64 {
	if s.records == 0 {
		return 0
	}
	return float64(s.records) * math.Log(s.pace())
}

// appendSteps divides counts, which begin at start, wherever the pace changes
// clearly. This is binary segmentation: split at the likeliest place, and repeat.
func appendSteps(steps []step, counts []int64, start int, noise float64) []step {
	whole := step{start, len(counts), sum(counts)}
	split, best := 0, whole.fit()+leastEvidence*noise
	var left step
	for _, n := range counts[:len(counts)-1] {
		left.minutes, left.records = left.minutes+1, left.records+n
		right := step{minutes: whole.minutes - left.minutes, records: whole.records - left.records}
		if !left.differsFrom(right) {
			continue
		}
		if fit := left.fit() + right.fit(); fit > best {
			split, best = left.minutes, fit
		}
	}
	if split > 0 {
		return appendSteps(appendSteps(steps, counts[:split], start, noise), counts[split:], start+split, noise)
	}
	if last := len(steps) - 1; last >= 0 && !steps[last].differsFrom(whole) {
		steps[last].minutes += whole.minutes
		steps[last].records += whole.records
		return steps
	}
	return append(steps, whole)
}

// noiseOf returns how many times more counts vary from one minute to the next than
// independent records would. It leaves out the two largest jumps, which may be the news.
func noiseOf(counts []int64) float64 {
	var squares, largest, second float64
	for m := 1; m < len(counts); m++ {
		jump := float64(counts[m] - counts[m-1])
		square := jump * jump
		squares += min(square, second)
		largest, second = max(largest, square), max(second, min(largest, square))
	}
	return max(squares/2/float64(sum(counts)), 1)
}

func sum[N int64 | uint32](counts []N) (total int64) {
	for _, n := range counts {
		total += int64(n)
	}
	return total
}
