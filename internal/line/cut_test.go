package line

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

const head = `{"time":"2027-01-02T15:04:05Z","level":"ERROR","msg":"`

func logLine(msg string, attrs ...slog.Attr) []byte {
	var buf bytes.Buffer
	r := slog.NewRecord(time.Date(2027, 1, 2, 15, 4, 5, 0, time.UTC), slog.LevelError, msg, 0)
	r.AddAttrs(attrs...)
	if err := slog.NewJSONHandler(&buf, nil).Handle(context.Background(), r); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

func numbered(n int, value string) []slog.Attr {
	attrs := make([]slog.Attr, n)
	for i := range attrs {
		attrs[i] = slog.String(fmt.Sprint("k", i), value)
	}
	return attrs
}

func nested(depth int, attrs ...slog.Attr) slog.Attr {
	for range depth {
		attrs = []slog.Attr{slog.GroupAttrs("g", attrs...)}
	}
	return attrs[0]
}

// checkCut checks what holds for every line that was cut.
func checkCut(t *testing.T, got []byte, limit, length int) {
	t.Helper()
	if len(got) > limit || !json.Valid(got) || !utf8.Valid(got) || !bytes.HasPrefix(got, []byte(head)) ||
		!bytes.HasSuffix(got, fmt.Appendf(nil, `,"truncated":%d}`, length)) || bytes.Count(got, []byte(markerKey)) != 1 {
		t.Fatalf("%d bytes cut to %d, limit %d: %s", length, len(got), limit, got)
	}
}

type hardLine struct {
	name string
	line []byte
	want []string // in this order
}

func hardLines(size int) []hardLine {
	const kept = `"id":7`
	huge, id := strings.Repeat("x", size), slog.Int("id", 7)
	cause := slog.String("err", "disk full: "+huge)
	raw := func(s string) slog.Attr { return slog.Any("v", json.RawMessage(s)) }
	repeat := strings.Repeat
	return []hardLine{
		{"message", logLine(huge, id), []string{repeat("x", 400) + "…" + repeat("x", 400), `",` + kept}},
		{"attribute", logLine("m", cause, id), []string{`"m","err":"disk full: xxx`, "…", `x",` + kept}},
		{"trace", logLine("m", slog.String("stack", "panic\n"+huge+"\nCaused by: disk full"), id), []string{`"panic\nxxx`, "…", `x\nCaused by: disk full",` + kept}},
		{"groups", logLine("m", nested(50, cause, id)), []string{`"g":{"err":"disk full`, kept + "}"}},
		{"many attributes", logLine(huge, append(numbered(10000, "v"), cause)...), []string{repeat("x", 50) + "…" + repeat("x", 50), `"k0":"v","k1":"v"`, "disk full"}},
		{"many attributes in a group", logLine("m", nested(1, numbered(20000, "v")...)), []string{`"g":{"k0":"v","k1":"v"`}},
		{"many long attributes", logLine("m", append(numbered(100, huge[:size/100]), id)...), []string{`"k1":"xxx`, kept}},
		{"many long attributes in a group", logLine("m", nested(2, append(numbered(100, huge[:size/100]), id)...)), []string{`"k1":"xxx`, kept}},
		{"map", logLine("m", raw("{"+repeat(`"a":1,`, size/6)+`"a":1}`), cause, id), []string{`{"a":1,`, "disk full", kept}},
		{"maps", logLine("m", raw("{"+repeat(`"a":{`+repeat(`"b":1,`, 200)+`"b":1},`, size/1200)+`"a":1}`), id), []string{`"b":1,`, kept}},
		{"key", logLine("m", slog.GroupAttrs(huge, id)), []string{`x…x`, `x":{` + kept}},
		{"array", logLine("m", slog.Any("v", make([]int, size/2)), id), []string{`[0,0,`, `,"…"],` + kept}},
		{"number", logLine("m", raw(repeat("1", size)), id), []string{`"v":"…",` + kept}},
		{"deep arrays", logLine("m", raw(repeat("[", 9000)+repeat("]", 9000)), id), []string{`[["…"]]`, kept}},
		{"deep groups", logLine("m", nested(9000, cause), id), []string{kept}},
		{"year past 9999", logLine("m", slog.Time("at", time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)), cause, id), []string{"!ERROR", "disk full", kept}},
	}
}

func TestJSONKeepsWhatMatters(t *testing.T) {
	for _, tc := range hardLines(300_000) {
		t.Run(tc.name, func(t *testing.T) {
			once := Cut(tc.line, 10000)
			for _, cut := range []struct {
				line  []byte
				limit int
			}{{once, 10000}, {Cut(tc.line, 1000), 1000}, {Cut(once, 1000), 1000}} {
				checkCut(t, cut.line, cut.limit, len(tc.line))
				rest, found := string(cut.line), false
				for _, want := range tc.want {
					if _, rest, found = strings.Cut(rest, want); !found {
						t.Fatalf("limit %d: no %s in %s", cut.limit, want, cut.line)
					}
				}
			}
		})
	}
}

func TestJSONWithinTheLimitIsUnchanged(t *testing.T) {
	line := logLine(strings.Repeat("x", 100))
	if diff := cmp.Diff(line, Cut(line, len(line))); diff != "" {
		t.Error(diff)
	}
}

func TestJSONKeepsAnAttributeNamedLikeTheMarker(t *testing.T) {
	line := logLine(strings.Repeat("x", 2000), slog.Int("truncated", 3))
	want := fmt.Sprintf(`x","truncated":3,"truncated":%d}`, len(line))
	if got := string(Cut(line, 1000)); !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want it to end in %s", got, want)
	}
}

func TestCutFrom(t *testing.T) {
	long := logLine(strings.Repeat("x", 2000))
	for line, want := range map[string]int{string(Cut(long, 200)): len(long), string(long): 0, "": 0, `{"a":1,"truncated":3}`: 0, `text,"truncated":999`: 0} {
		if got := CutFrom(line); got != want {
			t.Errorf("%.80s: got %d, want %d", line, got, want)
		}
	}
}

func TestJSONCutsBetweenCharacters(t *testing.T) {
	line := []byte(head + strings.Repeat(`a\"\\\n\u00e9\ud83d\ude00\uD83D\uDE00世😀`, 40) + `"}`)
	var whole, cut struct{ Msg string }
	if err := json.Unmarshal(line, &whole); err != nil {
		t.Fatal(err)
	}
	for limit := 200; limit < 300; limit++ {
		got := Cut(line, limit)
		checkCut(t, got, limit, len(line))
		err := json.Unmarshal(got, &cut)
		start, end, _ := strings.Cut(cut.Msg, "…")
		if err != nil || end == "" || !strings.HasPrefix(whole.Msg, start) || !strings.HasSuffix(whole.Msg, end) {
			t.Fatalf("limit %d: got %s, %v", limit, got, err)
		}
	}
}

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "word ", `"`, `\`, "\n", "\x00", "世", "😀", "{", "}", "[", "]", ",", ":", "\u2028"}
	var s strings.Builder
	for range r.IntN(1 << r.IntN(11)) {
		s.WriteString(pieces[r.IntN(len(pieces))])
	}
	return s.String()
}

// randomAttrs also returns the short members that it planted, in order.
func randomAttrs(r *rand.Rand, depth int) (attrs []slog.Attr, short []string) {
	for range r.IntN(6) {
		switch key := "k" + randomText(r); r.IntN(5) {
		case 0:
			n := r.IntN(1000)
			attrs, short = append(attrs, slog.Int("n", n)), append(short, fmt.Sprintf(`"n":%d`, n))
		case 1:
			attrs = append(attrs, slog.String(key, randomText(r)))
		case 2:
			attrs = append(attrs, slog.Any(key, []map[string][]string{{}, {"a": {}, randomText(r): {randomText(r), "b"}}, nil, {"c": {randomText(r)}}}))
		default:
			if depth > 0 {
				inner, innerShort := randomAttrs(r, depth-1)
				attrs, short = append(attrs, slog.GroupAttrs("g", append(inner, slog.Bool("b", true))...)), append(short, innerShort...)
			}
		}
	}
	return attrs, short
}

func TestJSONOnRandomLines(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		attrs, short := randomAttrs(r, 3)
		line := logLine(randomText(r), attrs...)
		original, limit := slices.Clone(line), 1000+r.IntN(3000)
		if len(line) <= limit {
			continue
		}
		got := Cut(line, limit)
		checkCut(t, got, limit, len(line))
		checkCut(t, Cut(got, 500), 500, len(line))
		if !bytes.Equal(line, original) {
			t.Fatal("the input was changed")
		}
		rest, found := string(got), false
		for _, want := range short {
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("limit %d: no %s in %s", limit, want, got)
			}
		}

		for range 20 {
			line[r.IntN(len(line))] = `"\{}[],:`[r.IntN(8)]
			if got := Cut(line[:1+r.IntN(len(line))], 200); len(got) > 200 {
				t.Fatalf("a damaged line was cut to %d bytes: %s", len(got), got)
			}
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	for _, tc := range hardLines(10 << 20) {
		b.Run(tc.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Cut(tc.line, 10000)
			}
		})
	}
}
