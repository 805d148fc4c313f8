package redistest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

// A LoghubLine is one line of a real log.
type LoghubLine struct {
	Level   slog.Level `json:"level"`
	Message string     `json:"msg"`
	Event   string     `json:"event"` // the same for lines from the same logging statement
}

// Loghub reads a set, such as "Hadoop", from shared/loghub beside the
// repository, and skips the test where it is absent.
//
// The logs and their event labels are from Loghub
// (https://github.com/logpai/loghub; Zhu, He, He, Liu and Lyu, ISSRE 2023).
// Its licence covers research use, so they are not part of this repository.
func Loghub(tb testing.TB, set string) []LoghubLine {
	tb.Helper()
	file, err := os.Open(filepath.Join(repositoryRoot(tb), "..", "shared", "loghub", set+".jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("needs the Loghub samples: %v", err)
	}
	check(tb, err)
	defer file.Close()

	var lines []LoghubLine
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line LoghubLine
		check(tb, decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines
}

// repositoryRoot looks upward for this package, since the nearest go.mod may be a nested module's.
func repositoryRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	check(tb, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "test", "redistest")); err == nil {
			return dir
		}
	}
	tb.Skip("needs the Loghub samples: the working directory is outside the repository")
	return ""
}
