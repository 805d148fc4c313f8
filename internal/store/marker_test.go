package store

import (
	"testing"
	"time"
)

func TestResolve(t *testing.T) {
	for _, tc := range []struct {
		name   string
		marker string
		age    time.Duration
		done   bool
		lost   error
	}{
		{"it ran", "3 8", time.Second, true, nil},
		{"it has not run", "8 7", time.Second, false, nil},
		{"Redis has lost everything", "", time.Second, false, nil},
		{"the marker may have expired", "", markerLife, true, errUnknowable},
		{"the marker outlived the outage", "3 7", markerLife, false, nil},
	} {
		p := &Part{Severity: 1}
		s := Store{streams: []stream{{committed: 3}, {committed: 7, doubt: doubt{p, time.Now().Add(-tc.age)}}}}
		s.resolve(tc.marker)
		if p.Done != tc.done || p.Lost != tc.lost {
			t.Errorf("%s: done %v, lost %v; want %v, %v", tc.name, p.Done, p.Lost, tc.done, tc.lost)
		}
	}
}
