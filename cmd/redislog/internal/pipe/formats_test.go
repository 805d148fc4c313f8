package pipe

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// A record is what a handler was given.
type record struct {
	slog.Record
	origin string
}

func (r record) String() string { return redislog.SeverityOf(r.Level).Name + " " + r.Message }

// facts are the record's time, origin and attributes, as key=value.
func (r record) facts() string {
	facts := "\ntime=" + r.Time.UTC().Format("2006-01-02T15:04:05.000") + "\norigin=" + r.origin + "\n"
	for a := range r.Attrs {
		facts += a.String() + "\n"
	}
	return facts
}

// A recorder is a handler that passes on its records.
type recorder struct {
	slog.Handler
	got func(record)
}

func (h recorder) Handle(ctx context.Context, r slog.Record) error {
	h.got(record{r.Clone(), schema.Origin(ctx)})
	return nil
}

func recordsOf(tb testing.TB, in io.Reader) (records []record) {
	tb.Helper()
	if err := Copy(tb.Context(), recorder{got: func(r record) { records = append(records, r) }}, in, slog.LevelInfo); err != nil {
		tb.Fatal(err)
	}
	return records
}

func summaries(records []record) (lines []string) {
	for _, r := range records {
		lines = append(lines, r.String())
	}
	return lines
}

// A sample is a case in testdata, whose README has the format.
type sample struct {
	name, input string
	want        []string
	facts       [][]string // of each record
}

func samples(tb testing.TB) (all []sample) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for line := range strings.Lines(strings.NewReplacer("␛", "\x1b", "␍", "\r").Replace(string(text))) {
			mark, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			if mark == "##" {
				all = append(all, sample{name: filepath.Base(path) + "/" + rest})
				continue
			}
			switch s := &all[len(all)-1]; mark {
			case "=>":
				s.want, s.facts = append(s.want, rest), append(s.facts, nil)
			case "=+":
				s.facts[len(s.facts)-1] = append(s.facts[len(s.facts)-1], rest)
			default:
				s.input += line
			}
		}
	}
	if len(all) == 0 {
		tb.Fatal("no samples")
	}
	return all
}

func (s sample) check(t *testing.T, in io.Reader) {
	t.Helper()
	records := recordsOf(t, in)
	if diff := cmp.Diff(s.want, summaries(records)); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	for i, r := range records {
		for _, fact := range s.facts[i] {
			if !strings.Contains(r.facts(), strings.ReplaceAll(fact, "$", "\n")) && !strings.Contains(r.facts(), fact) {
				t.Errorf("%v lacks %q:%s", r, fact, r.facts())
			}
		}
	}
}

func TestFormats(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			if !strings.HasPrefix(s.name, "misread") {
				s.check(t, strings.NewReader(s.input))
			} else if got := summaries(recordsOf(t, strings.NewReader(s.input))); !slices.Equal(got, s.want) {
				t.Skipf("still misread as %q", got)
			} else {
				t.Error("this is now read rightly: move it to programs.txt")
			}
		})
	}
}

// ragged reads a few bytes at a time.
type ragged struct {
	io.Reader
	random *rand.Rand
}

func (r ragged) Read(p []byte) (int, error) { return r.Reader.Read(p[:1+r.random.IntN(60)]) }

func TestHowTheInputIsSavedOrCarriedChangesNothing(t *testing.T) {
	eachLine := func(wrap func(line string) string) func(string) string {
		return func(input string) (wrapped string) {
			for line := range strings.Lines(input) {
				wrapped += wrap(strings.TrimSuffix(line, "\n")) + "\n"
			}
			return wrapped
		}
	}
	quote := func(line string) string { quoted, _ := json.Marshal(line); return string(quoted) }
	const stamp = "2025-03-04T12:00:00.123456789Z"
	for name, change := range map[string]func(string) string{
		"CRLF and a mark": func(input string) string { return byteOrderMark + strings.ReplaceAll(input, "\n", "\r\n\r\n") },
		"colour":          eachLine(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m  " }),
		"Compose":         eachLine(func(line string) string { return "api-1  | " + line }),
		"CRI in parts": eachLine(func(line string) string {
			return stamp + " stderr P " + line[:len(line)/2] + "\n" + stamp + " stderr F " + line[len(line)/2:]
		}),
		"json-file": eachLine(func(line string) string {
			return `{"log":` + quote(line+"\n") + `,"stream":"stderr","time":"` + stamp + `"}`
		}),
		"journal":  eachLine(func(line string) string { return `{"PRIORITY":"6","MESSAGE":` + quote(line) + `}` }),
		"RFC 3164": eachLine(func(line string) string { return "<14>Mar  4 12:00:00 web-1 shop[12]: " + line }),
	} {
		for _, s := range samples(t) {
			if !hasAnyPrefix(s.name, "wrappers", "programs", "misread") {
				s.facts = make([][]string, len(s.want))
				t.Run(name+"/"+s.name, func(t *testing.T) {
					// No pause can split a record in a bubble, however busy the machine is.
					synctest.Test(t, func(t *testing.T) {
						s.check(t, ragged{strings.NewReader(change(s.input)), rand.New(rand.NewPCG(1, 2))})
					})
				})
			}
		}
	}
}

func FuzzCopy(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.input)
	}
	f.Fuzz(checkAnyInput)
}

func TestSamplesCutAndSplicedAtRandom(t *testing.T) {
	var lines []string
	for _, s := range samples(t) {
		lines = slices.AppendSeq(lines, strings.Lines(s.input))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var input strings.Builder
		for range 200 {
			i := random.IntN(len(lines) - 1)
			for _, text := range lines[i : i+2] {
				cut := random.IntN(len(text))
				input.WriteString([]string{text, text, text[:cut], text[cut:], text[:cut] + "\n"}[random.IntN(5)])
			}
		}
		checkAnyInput(t, input.String())
	}
}

func checkAnyInput(t *testing.T, input string) {
	if isUTF16(input) {
		return
	}
	for _, r := range recordsOf(t, strings.NewReader(input)) {
		stored := line.Plain.Append(nil, &r.Record)
		if !json.Valid(stored) || bytes.Contains(stored, []byte(`"!ERROR:`)) && !strings.Contains(input, "!ERROR") || strings.ContainsAny(r.Message, "\r\n\x1b") {
			t.Fatalf("stored %s", stored)
		}
	}
}

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("EET", 2*60*60)
	os.Exit(m.Run())
}
