// Package loghub reads samples of real logs for tests.
//
// The logs and their event labels are from Loghub
// (https://github.com/logpai/loghub; Zhu, He, He, Liu and Lyu, ISSRE 2023).
// Its licence covers research use, so they are not part of this repository.
package loghub

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"testing"
)

// folder is shared/loghub beside the repository, as seen from a package of this module.
const folder = "../../../../../shared/loghub/"

// A Line is one line of a real log.
type Line struct {
	Level   slog.Level `json:"level"`
	Message string     `json:"msg"`
	Event   string     `json:"event"` // the same for lines from the same logging statement
}

// Read returns a set, such as "Hadoop", and skips the test where it is absent.
func Read(tb testing.TB, set string) (lines []Line) {
	tb.Helper()
	file, err := os.Open(folder + set + ".jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skipf("needs the Loghub samples: %v", err)
	} else if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()

	for decoder := json.NewDecoder(file); decoder.More(); {
		var line Line
		if err := decoder.Decode(&line); err != nil {
			tb.Fatal(err)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		tb.Fatalf("%s is empty", file.Name())
	}
	return lines
}
