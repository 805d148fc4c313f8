package read

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// steps returns so many minutes of each count: steps(10, 2, 5, 0) is ten of 2 and five of 0.
func steps(minutesAndCounts ...int) (counts []int64) {
	for pair := range slices.Chunk(minutesAndCounts, 2) {
		counts = append(counts, slices.Repeat([]int64{int64(pair[1])}, pair[0])...)
	}
	return counts
}

// old returns the timeline of a long-known message of a name that logs in every minute.
func old(counts []int64) timeline {
	return timeline{counts: counts, active: slices.Repeat([]bool{true}, len(counts))}
}

// alone is like old for a name that logs nothing else.
func alone(counts []int64) timeline {
	t := old(counts)
	for m, n := range counts {
		t.active[m] = n > 0
	}
	return t
}

func fresh(t timeline) timeline { t.isNew = true; return t }
func young(t timeline) timeline { t.isNew, t.withStart = true, true; return t }

func hourly(n int64, t timeline) timeline { t.perHour = n; return t }

func TestTrend(t *testing.T) {
	for _, c := range []struct {
		name string
		timeline
		want string // the trend, how many minutes ago it began, and the rate
	}{
		{"tripled 12 minutes ago", old(steps(90, 10, 12, 30, 1, 4)), "rising 12 x3"},
		{"tripled, at one a minute", old(steps(90, 1, 12, 3, 1, 0)), "rising 12 x3"},
		{"tripled, at a minute past the hour", old(steps(49, 10, 12, 30, 1, 0)), "rising 12 x3"},
		{"tripled after a spike", old(steps(54, 10, 1, 5000, 33, 10, 12, 30, 1, 0)), "rising 12 x3"},
		{"tripled and then wobbled", old(steps(80, 10_000, 10, 30_000, 10, 27_000, 1, 0)), "rising 20 x2.9"},
		{"a climb", old(steps(80, 100, 5, 200, 5, 400, 5, 800, 1, 0)), "rising 15 x8"},
		{"a surge in this very minute", old(steps(80, 10, 1, 200)), "rising 0 x20"},
		{"an old message breaks out", old(steps(80, 0, 4, 50, 1, 0)), "rising 4 x4e+03"},
		{"an hourly message breaks out", hourly(1, old(steps(80, 0, 4, 50, 1, 0))), "rising 4 x4e+03"},
		{"a second outage", old(steps(20, 0, 10, 50, 40, 0, 4, 50, 1, 0)), "rising 4 x2e+03"},
		{"an outage with a short dip", old(steps(70, 10, 10, 100, 1, 20, 1, 0)), "rising 11 x10"},
		{"up by a third", old(steps(80, 3000, 20, 4000, 1, 0)), "steady x1"},
		{"tripled over an hour ago", old(steps(30, 10, 70, 30, 1, 0)), "steady x1"},

		{"a burst that ended 46 minutes ago", fresh(old(steps(40, 0, 5, 100, 46, 0))), "stopped 46 x0"},
		{"a burst of one minute", fresh(alone(steps(44, 0, 1, 500, 46, 0))), "stopped 46 x0"},
		{"a burst after a stray", old(steps(2, 0, 1, 1, 50, 0, 5, 100, 20, 0)), "stopped 20 x0"},
		{"a regular stops", hourly(600, old(steps(70, 10, 4, 0))), "stopped 4 x0"},
		{"a regular pauses", old(steps(70, 10, 3, 0)), "steady x1"},
		{"back to normal", old(steps(50, 10, 5, 500, 20, 10, 1, 0)), "steady x1"},
		{"an outage eases", old(steps(50, 10, 20, 100, 6, 50, 1, 0)), "falling 6 x0.5"},
		{"a regular halves", old(steps(60, 100, 15, 50, 1, 0)), "falling 15 x0.5"},
		{"recovered from a dip", old(steps(60, 100, 10, 10, 5, 100, 1, 0)), "steady x1"},

		{"the first second of an hour", old(steps(60, 100, 1, 1)), "steady x1"},
		{"a service that started at 14:48, at 15:01", alone(steps(48, 0, 1, 7, 12, 100, 1, 3)), "steady x1"},
		{"the same, on its first day", young(alone(steps(48, 0, 1, 7, 12, 100, 1, 3))), "new 13"},
		{"a young service's error triples", young(alone(steps(40, 0, 20, 10, 12, 30, 1, 0))), "rising 12 x3"},
		{"a service that was off for a while", alone(steps(20, 100, 50, 0, 10, 100, 1, 0)), "steady x1"},
		{"a service two minutes old", alone(steps(70, 0, 1, 5, 2, 100)), ""},

		{"new and still coming", fresh(old(steps(80, 0, 8, 20, 1, 0))), "new 8"},
		{"new, once, just now", fresh(old(steps(80, 0, 1, 1, 2, 0))), "new 2"},
		{"new, once, long ago", fresh(old(steps(40, 0, 1, 1, 46, 0))), ""},
		{"rare", old(steps(10, 0, 1, 1, 40, 0, 1, 2, 30, 0, 1, 1)), ""},
		{"nothing", old(steps(61, 0)), ""},
	} {
		v := c.judge()
		got := v.trend
		if v.trend != "" && v.trend != TrendSteady {
			got += fmt.Sprint(" ", len(c.counts)-1-v.since)
		}
		if v.hasRate {
			got += fmt.Sprintf(" x%.2g", v.rate)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAPeriodicJobHasNoNews(t *testing.T) {
	for _, job := range [][2]int{{2, 1}, {5, 1}, {10, 1}, {15, 2}, {20, 3}, {30, 1}, {30, 10}, {45, 1}, {60, 1}, {60, 5}} {
		every, lasts := job[0], job[1]
		for _, size := range []int64{1, 10, 1000} {
			for phase := range every {
				for _, length := range []int{61, 75, 120} {
					counts := make([]int64, length)
					for m := range counts {
						if (m+phase)%every < lasts {
							counts[m] = size
						}
					}
					for _, line := range []timeline{old(counts), alone(counts)} {
						if v := hourly(size*int64(60/every*lasts), line).judge(); v.trend != "" && v.trend != TrendSteady {
							t.Errorf("%d a minute for %d in every %d minutes, phase %d of %d: %s", size, lasts, every, phase, length, v.trend)
						}
					}
				}
			}
		}
	}
}

func poisson(random *rand.Rand, mean float64) (n int64) {
	if mean > 50 {
		return int64(math.Round(mean + random.NormFloat64()*math.Sqrt(mean)))
	}
	for at := random.ExpFloat64(); at < mean; at += random.ExpFloat64() {
		n++
	}
	return n
}

func TestTrendThroughNoise(t *testing.T) {
	const trials = 400
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		before, after float64 // a minute; the last 12 are after
		swing         float64 // how much the pace itself varies, as real traffic does
		want          []string
		percent       int
	}{
		{0.03, 0.03, 0, []string{TrendSteady, ""}, 99},
		{0.2, 0.2, 0, []string{TrendSteady, ""}, 99},
		{1, 1, 0, []string{TrendSteady}, 99},
		{5, 5, 0, []string{TrendSteady}, 99},
		{30, 30, 0, []string{TrendSteady}, 99},
		{5000, 5000, 0, []string{TrendSteady}, 99},
		{100, 100, 0.3, []string{TrendSteady}, 97},
		{2, 6, 0, []string{TrendRising}, 95},
		{20, 40, 0, []string{TrendRising}, 95},
		{100, 300, 0.3, []string{TrendRising}, 90},
		{20, 5, 0, []string{TrendFalling}, 95},
		{3, 0, 0, []string{TrendStopped}, 95},
	} {
		got, right := make(map[string]int), 0
		for range trials {
			counts := make([]int64, 61+random.IntN(60))
			for m := range counts {
				mean := c.before
				if m >= len(counts)-13 {
					mean = c.after
				}
				if m == len(counts)-1 {
					mean *= random.Float64()
				}
				counts[m] = poisson(random, mean*math.Exp(c.swing*random.NormFloat64()))
			}
			trend := old(counts).judge().trend
			if got[trend]++; slices.Contains(c.want, trend) {
				right++
			}
		}
		if 100*right < c.percent*trials {
			t.Errorf("%v and then %v a minute: got %v, want %q in %d%%", c.before, c.after, got, c.want, c.percent)
		}
	}
}
