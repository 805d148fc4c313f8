package pipe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("", 2*60*60)
	os.Exit(m.Run())
}

// rendered returns the line stored for input, without its time unless input has one.
func rendered(input string) string {
	began := time.Now()
	r, ok := newParser(slog.LevelInfo).record([]byte(input), len(input))
	if !ok {
		return ""
	}
	if !r.Time.Before(began) && !r.Time.After(time.Now()) {
		r.Time = time.Time{}
	}
	return string(line.Plain.Append(nil, &r))
}

func TestWhatALineBecomes(t *testing.T) {
	for _, test := range [][2]string{
		{" \t\r", ""},
		{"\ufeff", ""},
		{"\ufeff  indented\r", `{"level":"INFO","msg":"  indented"}`},
		{"caf\xe9", `{"level":"INFO","msg":"caf�"}`},
		{`["not","an object"]`, `{"level":"INFO","msg":"[\"not\",\"an object\"]"}`},
		{`{"msg":"cut off`, `{"level":"INFO","msg":"{\"msg\":\"cut off"}`},
		{`{}`, `{"level":"INFO","msg":""}`},

		{"<11> disk full", `{"level":"ERROR","msg":"disk full"}`},
		{"<0>panic", `{"level":"ERROR+4","msg":"panic"}`},
		{"<191>\ufefftrace", `{"level":"DEBUG","msg":"trace"}`},
		{"<192>x", `{"level":"INFO","msg":"<192>x"}`},
		{"<b>x", `{"level":"INFO","msg":"<b>x"}`},
		{"<3", `{"level":"INFO","msg":"<3"}`},
		{`<12> {"msg":"a"}`, `{"level":"WARN","msg":"a"}`},
		{`<14>{"msg":"a","level":"error"}`, `{"level":"ERROR","msg":"a"}`},

		{` { "z" : 1 , "Message" : "a\"}," , "Severity" : "warning" , "a" : { "k" : [ 1 , "]" ] } } `, `{"level":"WARN","msg":"a\"},","z":1,"a":{"k":[1,"]"]}}`},
		{`{"message":"b","msg":"a","event":"c"}`, `{"level":"INFO","msg":"a","message":"b","event":"c"}`},
		{`{"msg":"a","msg":"b","":1,"k":1,"k":null}`, `{"level":"INFO","msg":"a","orig_msg":"b","":1,"k":1,"k":null}`},
		{`{"msg":null,"message":{"a":1}}`, `{"level":"INFO","msg":"{\"a\":1}","orig_msg":null}`},
		{`{"id":12345678901234567890123,"n":[-0],"a":-0,"b":1.10,"c":1e3,"d":0.1,"e":0.0000001,"f":1e999}`, `{"level":"INFO","msg":"","id":12345678901234567890123,"n":[-0],"a":-0,"b":1.10,"c":1e3,"d":0.1,"e":0.0000001,"f":1e999}`},

		{`{"level":"FATAL"}`, `{"level":"ERROR+4","msg":""}`},
		{`{"level":"INFO+2"}`, `{"level":"INFO+2","msg":""}`},
		{`{"level":"loud"}`, `{"level":"INFO","msg":"","orig_level":"loud"}`},
		{`{"level":50}`, `{"level":"ERROR","msg":"","orig_level":50}`},
		{`{"level":3}`, `{"level":"ERROR","msg":"","orig_level":3}`},
		{`{"level":40,"levelname":"ERROR"}`, `{"level":"ERROR","msg":"","orig_level":40}`},
		{`{"levelname":"ERROR","level":40}`, `{"level":"ERROR","msg":"","orig_level":40}`},
		{`{"PRIORITY":"0","MESSAGE":"a"}`, `{"level":"ERROR+4","msg":"a","PRIORITY":"0"}`},
		{`{"priority":1}`, `{"level":"INFO","msg":"","priority":1}`},

		{`{"time":"yesterday"}`, `{"level":"INFO","msg":"","orig_time":"yesterday"}`},
		{`{"time":12.5,"ts":1741089600}`, `{"time":"2025-03-04T14:00:00+02:00","level":"INFO","msg":"","orig_time":12.5}`},
	} {
		if got := rendered(test[0]); got != test[1] {
			t.Errorf("%q:\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		f := random.NormFloat64() * math.Pow10(random.IntN(60)-30)
		number := fmt.Sprintf([]string{"%v", "%.0f", "%.1f", "%.9f", "%e"}[random.IntN(5)], f)
		if got, want := rendered(`{"n":`+number+`}`), `{"level":"INFO","msg":"","n":`+number+`}`; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`<14>{"time":1741089600.5,"level":30,"msg":"a\\","k":{"a":["}",1e3]}}`)
	f.Fuzz(func(t *testing.T, input string) {
		if got := rendered(input); got != "" && (!json.Valid([]byte(got)) || strings.Contains(got, "!ERROR") && !strings.Contains(input, "ERROR")) {
			t.Errorf("%q became %q", input, got)
		}
	})
}

// stored copies in, and returns the info lines in Redis, oldest first.
func stored(ctx context.Context, t *testing.T, in io.Reader) ([]redislog.Line, error) {
	_, client := redistest.Mini(t)
	h := redislog.NewHandler(client, redislog.WithBuffering(time.Hour))
	copyErr := Copy(ctx, h, in, slog.LevelInfo)
	closeErr := h.Close(t.Context())
	lines, err := redislog.NewReader(client).Recent(t.Context(), redislog.Query{})
	if err := errors.Join(closeErr, err); err != nil {
		t.Fatal(err)
	}
	return lines, copyErr
}

func checkMessages(t *testing.T, lines []redislog.Line, want ...string) {
	t.Helper()
	var got []string
	for _, l := range lines {
		got = append(got, l.Message[:min(len(l.Message), 8)])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLineEndings(t *testing.T) {
	lines, err := stored(t.Context(), t, iotest.OneByteReader(strings.NewReader("\ufeffone\r\n\r\n\n{\"msg\":\"two\"}\r\nthree")))
	if checkMessages(t, lines, "one", "two", "three"); err != nil {
		t.Error(err)
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestLongLines(t *testing.T) {
	lines, err := stored(t.Context(), t, strings.NewReader(`{"body":"`+strings.Repeat("x", 10<<20)+`","msg":"upload","level":"warn"}`+"\nnext"))
	if checkMessages(t, lines, "upload", "next"); err != nil || lines[0].Severity != "warning" {
		t.Errorf("got %v, severity %s", err, lines[0].Severity)
	}

	const length = 16 * MaxLineBytes
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lines, err = stored(t.Context(), t, io.MultiReader(io.LimitReader(endless{}, length), strings.NewReader("\nnext")))
	runtime.ReadMemStats(&after)
	if checkMessages(t, lines, "xxxxxxxx", "next"); err != nil || !strings.HasSuffix(lines[0].Raw, fmt.Sprintf(`…","truncated":%d}`, length)) {
		t.Errorf("got %v, and a line that ends %s", err, lines[0].Raw[len(lines[0].Raw)-50:])
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > length/2 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestInputThatCannotBeTaken(t *testing.T) {
	broken := errors.New("broken")
	lines, err := stored(t.Context(), t, io.MultiReader(strings.NewReader("one\ntw"), iotest.ErrReader(broken)))
	if checkMessages(t, lines, "one", "tw"); !errors.Is(err, broken) {
		t.Errorf("a read error: got %v", err)
	}
	lines, err = stored(t.Context(), t, strings.NewReader("\xff\xfea\x00\n\x00"))
	if checkMessages(t, lines); !errors.Is(err, errUTF16) {
		t.Errorf("UTF-16: got %v", err)
	}
}

func TestStoppingTakesWhatIsWaitingAndReportsABacklog(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	silent, w := io.Pipe()
	defer w.Close()
	lines, err := stored(stopped, t, io.MultiReader(strings.NewReader("one\n"), strings.NewReader("two"), silent))
	if checkMessages(t, lines, "one", "two"); err != nil {
		t.Error(err)
	}
	if lines, err := stored(stopped, t, endless{}); !errors.Is(err, errBacklog) || !slices.ContainsFunc(lines, func(l redislog.Line) bool { return l.Message != "" }) {
		t.Errorf("endless input: got %v and %d lines", err, len(lines))
	}
}
