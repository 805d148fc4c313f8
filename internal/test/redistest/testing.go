package redistest

import (
	"io"
	"testing"
	"time"
)

// patience bounds every wait. It is long enough for a loaded machine under -race.
const patience = 45 * time.Second

// Eventually polls cond until it holds, and fails the test if it never does.
// The failure reads "timed out waiting for " followed by what.
func Eventually(tb testing.TB, what string, cond func() bool) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func closeAtEnd[C io.Closer](tb testing.TB, c C) C {
	tb.Cleanup(func() { c.Close() })
	return c
}

// Must returns value, or panics with err.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Timed returns how long f takes.
func Timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// ThisHour returns the start of the current hour, first waiting out its last
// seconds, so that a test which follows does not span two: a real server's clock
// cannot be set. Long tests get a minute.
func ThisHour() time.Time {
	margin := 5 * time.Second
	if isLong() {
		margin = time.Minute
	}
	if left := time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)); left < margin {
		time.Sleep(left)
	}
	return time.Now().UTC().Truncate(time.Hour)
}
