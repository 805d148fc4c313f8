package show

import (
	"testing"
	"time"

	"github.com/redislog/redislog"
)

func TestTrend(t *testing.T) {
	now := time.Date(2025, 3, 4, 15, 2, 0, 0, time.UTC)
	for want, m := range map[string]redislog.Message{
		"":                   {},
		"new":                {New: true},
		"rising":             {Count: 9, Rate: 1.5, HasRate: true},
		"falling":            {Count: 9, Rate: 0.5, HasRate: true},
		"stopped":            {HasRate: true},
		"first seen 15:02":   {Trend: redislog.TrendNew, TrendSince: now},
		"new since 15:02":    {Trend: redislog.TrendNew, TrendSince: now, New: true},
		"steady":             {Trend: redislog.TrendSteady},
		"rising since 14:50": {Trend: redislog.TrendRising, TrendSince: now.Add(-12 * time.Minute)},
		"stopped 46m ago":    {Trend: redislog.TrendStopped, TrendSince: now.Add(-46 * time.Minute)},
	} {
		check(t, "trend", want, Trend(m, now, func(t time.Time) string { return t.Format("15:04") }))
	}
}

func TestSpark(t *testing.T) {
	check(t, "a rare count shows", []int{0, 1, 8, 4}, Spark([]int64{0, 1, 1000, 500}, 1, 8))
	check(t, "the first bar is the short one", []int{2, 4, 4}, Spark([]int64{1, 1, 1, 1, 1}, 2, 4))
	check(t, "silence", []int{0, 0}, Spark([]int64{0, 0}, 1, 8))
	check(t, "unknown", nil, Spark(nil, 4, 8))
}
