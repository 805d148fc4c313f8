package redistest

import (
	"os"
	"testing"
)

// Long skips a test that takes seconds, unless REDISLOG_LONG is set, as it is in CI.
func Long(tb testing.TB) {
	tb.Helper()
	if os.Getenv("REDISLOG_LONG") == "" {
		tb.Skip("a long test: set REDISLOG_LONG=1 to run it")
	}
}
