package mask

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The samples and their event labels are from Loghub (https://github.com/logpai/loghub;
// Zhu, He, He, Liu and Lyu, ISSRE 2023), whose licence keeps them out of this repository.
const loghub = "../../../shared/loghub"

// Lines with the same Event come from the same logging statement.
type labelled struct{ Msg, Event string }

type sample struct {
	name  string
	lines []labelled
}

func readLoghub(tb testing.TB) (samples []sample) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(loghub, "*.jsonl")) // the pattern is valid
	if len(paths) == 0 {
		tb.Skip("no Loghub samples in " + loghub)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		s := sample{name: strings.TrimSuffix(filepath.Base(path), ".jsonl")}
		for raw := range bytes.Lines(data) {
			var line labelled
			if err := json.Unmarshal(raw, &line); err != nil {
				tb.Fatal(err)
			}
			s.lines = append(s.lines, line)
		}
		samples = append(samples, s)
	}
	return samples
}

// groupingAccuracy is the share of lines whose group holds exactly the lines of their event.
func groupingAccuracy(lines []labelled) float64 {
	groups, events, both := map[string]int{}, map[string]int{}, map[labelled]int{}
	for _, line := range lines {
		line.Msg = Variables(line.Msg)
		groups[line.Msg]++
		events[line.Event]++
		both[line]++
	}
	right := 0
	for line, n := range both {
		if n == groups[line.Msg] && n == events[line.Event] {
			right += n
		}
	}
	return float64(right) / float64(len(lines))
}

func TestGroupingAccuracyOnLoghub(t *testing.T) {
	samples, mean := readLoghub(t), 0.0
	for _, s := range samples {
		accuracy := groupingAccuracy(s.lines)
		t.Logf("%-10s %.3f", s.name, accuracy)
		mean += accuracy / float64(len(samples))
	}
	t.Logf("%-10s %.3f", "mean", mean)
	if mean < 0.78 {
		t.Error("want a mean of at least 0.78")
	}
}

func BenchmarkVariablesOnLoghub(b *testing.B) {
	var lines []labelled
	for _, s := range readLoghub(b) {
		lines = append(lines, s.lines...)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		Variables(lines[i%len(lines)].Msg)
	}
}
