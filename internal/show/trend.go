package show

import (
	"slices"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/read"
)

// Minutes returns m's minutes, or nil if they begin part of the way through its
// records, as after an eviction or an upgrade. Drawn, they would look like a surge.
func Minutes(m redislog.Message) []int64 {
	if m.Trend == "" && m.FirstSeen.IsZero() {
		return nil
	}
	return m.Minutes
}

// TrendOf returns m's trend or, if it was counted without minutes, what its two hours suggest.
func TrendOf(m redislog.Message) redislog.Trend {
	switch {
	case m.Trend != "" || Minutes(m) != nil:
		return m.Trend
	case m.New:
		return redislog.TrendNew
	case !m.HasRate:
		return ""
	case m.Count == 0:
		return redislog.TrendStopped
	case m.Rate >= read.LeastRatio:
		return redislog.TrendRising
	case m.Rate <= 1/read.LeastRatio:
		return redislog.TrendFalling
	}
	return redislog.TrendSteady
}

// Trend says how m has changed, as in "rising since 14:50" or "stopped 46m ago",
// or nothing if there is too little to judge. The caller's clock spells a time of day.
func Trend(m redislog.Message, now time.Time, clock func(time.Time) string) string {
	switch {
	case m.TrendSince.IsZero():
		return string(TrendOf(m))
	case m.Trend == redislog.TrendNew && !m.New: // as is every message of a service that has just started
		return "first seen " + clock(m.TrendSince)
	case m.Trend == redislog.TrendStopped:
		return string(m.Trend) + " " + Age(m.TrendSince, now)
	}
	return string(m.Trend) + " since " + clock(m.TrendSince)
}

// Hours returns m's count in each hour from the one that holds first to the one that holds last.
func Hours(m redislog.Message, first, last time.Time) []int64 {
	first = first.Truncate(time.Hour)
	counts := make([]int64, last.Sub(first)/time.Hour+1)
	for _, h := range m.Hours {
		if i := int(h.Hour.Sub(first) / time.Hour); 0 <= i && i < len(counts) {
			counts[i] = h.Count
		}
	}
	return counts
}

// Spark adds up each perBar of counts, with the last bar ending at the last count,
// and scales the sums from 0 to height. Only a sum of zero is 0.
func Spark(counts []int64, perBar, height int) []int {
	if len(counts) == 0 {
		return nil
	}
	sums := make([]int64, (len(counts)+perBar-1)/perBar)
	for i, n := range counts {
		sums[len(sums)-1-(len(counts)-1-i)/perBar] += n
	}
	bars, most := make([]int, len(sums)), slices.Max(sums)
	for i, sum := range sums {
		if sum > 0 {
			bars[i] = max(int(float64(sum)/float64(most)*float64(height)+0.5), 1)
		}
	}
	return bars
}
