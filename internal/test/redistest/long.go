package redistest

import (
	"os"
	"testing"
)

// Long skips a test that takes seconds, unless REDISLOG_LONG is set, as it is in CI.
func Long(tb testing.TB) {
	tb.Helper()
	if !isLong() {
		tb.Skip("a long test: set REDISLOG_LONG=1 to run it")
	}
}

func isLong() bool { return os.Getenv("REDISLOG_LONG") != "" }
