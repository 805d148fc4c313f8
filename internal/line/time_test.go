package line

import (
	"testing"
	"time"
)

func TestTimes(t *testing.T) {
	noon := time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)
	for text, after := range map[string]time.Duration{
		"2025-03-04T12:00:00.000000001Z":            1,
		"2025-03-04T13:00:00.250+0100":              250 * time.Millisecond,
		noon.Local().Format(time.DateTime) + ",250": 250 * time.Millisecond,
		"2025-03-04 12:00:00+00":                    0,
		"04/Mar/2025:12:00:00 +0000":                0,
		"2025-03-04 13:00:00 +0100 CET":             0,
		"Tue, 04 Mar 2025 07:00:00 -0500":           0,
		"Tue Mar  4 12:00:00 UTC 2025":              0,
		"March 4, 2025 12:00:00 PM GMT":             0,
		"4-Mar-25 1:00\u202fPM +01:00":              0,
		"04.03.2025 12:00:00:250 UTC":               250 * time.Millisecond,
		"20250304T12:00:00.0000000019Z":             1,
		"1741089600":                                0,
		"1741089600.123456789":                      123456789,
		"1.74108960025e9":                           250 * time.Millisecond,
		"1741089600250":                             250 * time.Millisecond,
		"1741089600000250":                          250 * time.Microsecond,
		"1741089600000000250":                       250,
	} {
		if got, ok := ParseTime(text); !ok || !got.Equal(noon.Add(after)) {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "0", "-1741089600", "20250304120000", "9999999999", "1e999", "12:00", "03/04/2025 12:00:00", "2025-02-30 12:00:00", "123456 12:00:00", "2025-03-04 25:00:00", "2025-03-04 12:00:00 or so", "0001-01-01T00:00:00Z", "2025-03-04T12:00:00+24:00"} {
		if got, ok := ParseTime(text); ok {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestATimeWithoutAYearIsInTheNearPast(t *testing.T) {
	for _, days := range []int{-300, -10, 0, 1} {
		want := time.Now().AddDate(0, 0, days).Truncate(time.Second)
		for _, layout := range []string{time.Stamp, "0102 15:04:05.000000", "01-02 15:04:05"} {
			got, rest, ok := CutTime(want.Format(layout) + " rest")
			if !ok || rest != " rest" || got.Format(time.DateTime) != want.Format(time.DateTime) {
				t.Errorf("%s: got %v, %q, %v", want.Format(layout), got, rest, ok)
			}
		}
	}
}

func TestAClockWithoutColonsNeedsAWholeDate(t *testing.T) {
	noon := time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]bool{"250304 120000Z": true, "2025-03-04-12.00.00Z": true, "2025-03-04 12.50 paid": false, "12 120000": false} {
		if got, _, ok := CutTime(text); ok != want || ok && !got.Equal(noon) {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
}
