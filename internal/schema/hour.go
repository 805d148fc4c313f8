package schema

import (
	"math"
	"time"
)

// An Hour is a number of whole hours since the Unix epoch.
type Hour int64

// NoHour is the absence of an hour. It sorts before every real one.
const NoHour Hour = math.MinInt64

// hourLayout is what Python's datetime.isoformat gives the book's writer.
const hourLayout = "2006-01-02T15:04:05"

// HourOf returns the hour that holds t. Times before the epoch fall in its first hour.
func HourOf(t time.Time) Hour { return Hour(max(t.Unix(), 0) / 3600) }

// ParseHour returns the hour that a label such as "2027-01-02T15:00:00" names, or NoHour.
func ParseHour(label string) Hour {
	t, err := time.Parse(hourLayout, label)
	if err != nil || !t.Equal(HourOf(t).Start()) {
		return NoHour
	}
	return HourOf(t)
}

// Start returns the first instant of h, in UTC.
func (h Hour) Start() time.Time { return time.Unix(int64(h)*3600, 0).UTC() }

// String returns the label of h.
func (h Hour) String() string { return h.Start().Format(hourLayout) }
