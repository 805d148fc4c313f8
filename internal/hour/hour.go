// Package hour names the UTC hours that messages are counted in.
package hour

import (
	"math"
	"time"
)

// An Hour is a number of whole hours since the Unix epoch.
type Hour int64

// None is the absence of an hour. It sorts before every real one.
const None Hour = math.MinInt64

// layout is what Python's datetime.isoformat gives the book's writer.
const layout = "2006-01-02T15:04:05"

// Of returns the hour that holds t. Times before the epoch fall in its first hour.
func Of(t time.Time) Hour { return Hour(max(t.Unix(), 0) / 3600) }

// Parse returns the hour that a label such as "2027-01-02T15:00:00" names, or None.
func Parse(label string) Hour {
	t, err := time.Parse(layout, label)
	if err != nil || !t.Equal(Of(t).Start()) {
		return None
	}
	return Of(t)
}

// Start returns the first instant of h, in UTC.
func (h Hour) Start() time.Time { return time.Unix(int64(h)*3600, 0).UTC() }

// String returns the label of h.
func (h Hour) String() string { return h.Start().Format(layout) }
