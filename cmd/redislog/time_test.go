package main

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := noon.In(time.FixedZone("", 2*60*60)) // 14:00
	for text, ago := range map[string]time.Duration{
		"90m": 90 * time.Minute, " 24H": 24 * time.Hour, "2d": 48 * time.Hour,
		"13:50": 10 * time.Minute, "9:00": 5 * time.Hour, "13:59:30": 30 * time.Second, "15:00": 23 * time.Hour,
		"2025-03-04": 14 * time.Hour, "2025-03-03 14:00": 24 * time.Hour, "2025-03-04T11:00:00Z": time.Hour,
	} {
		if got, err := parseSince(text, now); err != nil || now.Sub(got) != ago {
			t.Errorf("%q is %v ago (%v), want %v", text, now.Sub(got), err, ago)
		}
	}
	for _, text := range []string{"", "24", "0s", "-1h", "d", "25:00", "2025-03-05", "yesterday"} {
		if _, err := parseSince(text, now); err == nil {
			t.Errorf("%q is a time", text)
		}
	}
}
