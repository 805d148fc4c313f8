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
