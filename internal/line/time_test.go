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
	for _, text := range []string{"", "0", "-1741089600", "20250304120000", "9999999999", "1e999", "12:00", "03/04/2025 12:00:00", "0001-01-01T00:00:00Z", "2025-03-04T12:00:00+24:00"} {
		if got, ok := ParseTime(text); ok {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
