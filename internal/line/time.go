package line

import (
	"strconv"
	"strings"
	"time"
)

// layouts are tried in order. Each also takes a fraction after a point or a comma.
var layouts = [...]string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04:05 -0700 MST",
	time.DateTime,
	"2006/01/02 15:04:05",
	"02/Jan/2006:15:04:05 -0700",
	time.RFC1123Z,
}

// ParseTime reads a date and time, which is local if it has no zone, or a time since the epoch.
func ParseTime(text string) (time.Time, bool) {
	if !strings.Contains(text, ":") {
		return parseEpoch(text)
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			// Go parses an offset of 24 hours, which RFC 3339 does not have.
			_, offset := t.Zone()
			return t, t.Unix() > 0 && max(offset, -offset) < 24*60*60
		}
	}
	return time.Time{}, false
}

// parseEpoch tells seconds from milli-, micro- and nanoseconds by the number of
// digits, for times from 1973 to 2262. A smaller number is more likely a duration.
func parseEpoch(text string) (time.Time, bool) {
	if strings.ContainsAny(text, "eE") {
		f, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole) < 9 || len(whole) > 19 || len(whole)%3 == 2 {
		return time.Time{}, false
	}
	// Shifting digits is exact, where a float64 has too few for nanoseconds.
	digits := 18 + len(whole)%3 // of the same time in nanoseconds
	nanoseconds, err := strconv.ParseUint((whole + fraction + "000000000")[:digits], 10, 63)
	return time.Unix(0, int64(nanoseconds)), err == nil && nanoseconds > 0
}
