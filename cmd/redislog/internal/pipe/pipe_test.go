package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/test/redistest"
)

// rendered returns the lines stored for input, without their times unless input has them.
func rendered(t *testing.T, input string) (lines string) {
	began := time.Now()
	for _, r := range recordsOf(t, strings.NewReader(input)) {
		if !r.Time.Before(began) && !r.Time.After(time.Now()) {
			r.Time = time.Time{}
		}
		lines += string(line.Plain.Append(nil, &r.Record))
	}
	return lines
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
		{`{"level":50}`, `{"level":"ERROR","msg":""}`},
		{`{"level":3}`, `{"level":"ERROR","msg":""}`},
		{`{"level":40,"levelname":"ERROR"}`, `{"level":"ERROR","msg":""}`},
		{`{"levelname":"ERROR","level":40}`, `{"level":"ERROR","msg":""}`},
		{`{"PRIORITY":"0","MESSAGE":"a"}`, `{"level":"ERROR+4","msg":"a"}`},
		{`{"level":35}`, `{"level":"INFO","msg":"","orig_level":35}`},
		{`{"severity":"info","level":3}`, `{"level":"INFO","msg":"","orig_level":3}`},
		{`{"priority":1}`, `{"level":"INFO","msg":"","priority":1}`},

		{`{"time":"yesterday"}`, `{"level":"INFO","msg":"","orig_time":"yesterday"}`},
		{`{"time":12.5,"ts":1741089600}`, `{"time":"2025-03-04T14:00:00+02:00","level":"INFO","msg":"","orig_time":12.5}`},
	} {
		if got := rendered(t, test[0]); got != test[1] {
			t.Errorf("%q:\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		f := random.NormFloat64() * math.Pow10(random.IntN(60)-30)
		number := fmt.Sprintf([]string{"%v", "%.0f", "%.1f", "%.9f", "%e"}[random.IntN(5)], f)
		if got, want := rendered(t, `{"n":`+number+`}`), `{"level":"INFO","msg":"","n":`+number+`}`; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

// stored copies in, and returns the info lines in Redis, oldest first.
func stored(ctx context.Context, t *testing.T, in io.Reader) ([]redislog.Line, error) {
	_, client := redistest.Mini(t)
	h := redislog.NewHandler(client, redislog.WithBuffering(time.Hour), redislog.WithTimeout(time.Minute))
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

	const length = 2 * maxParsedBytes
	lines, err = stored(t.Context(), t, io.MultiReader(io.LimitReader(endless{}, length), strings.NewReader("\nnext")))
	if checkMessages(t, lines, "xxxxxxxx", "next"); err != nil || !strings.HasSuffix(lines[0].Raw, fmt.Sprintf(`…","truncated":%d}`, length)) {
		t.Errorf("got %v, and a line that ends %s", err, lines[0].Raw[len(lines[0].Raw)-50:])
	}

	var start pieces
	for piece := strings.Repeat("x", chunkBytes); start.length < length; {
		start.add(piece)
	}
	if len(start.text) != schema.MaxLineBytes {
		t.Errorf("kept %d bytes of a line that is too long", len(start.text))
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

func TestStoppingEndsAnInputThatNeverPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped, stop := context.WithCancel(t.Context())
		stop()
		in, w := io.Pipe()
		go func() {
			for err := error(nil); err == nil; time.Sleep(moment / 2) {
				_, err = io.WriteString(w, "tick\n")
			}
		}()
		began := time.Now()
		err := Copy(stopped, recorder{got: func(record) {}}, in, slog.LevelInfo)
		if took := time.Since(began); err != nil || took != drainLimit {
			t.Errorf("got %v after %v", err, took)
		}
		in.Close()
		time.Sleep(moment)
	})
}

func TestSplitLinesAreBoundedAndNoneIsLost(t *testing.T) {
	const part = "2025-03-04T12:00:00Z stdout P "
	var input string
	var want []string
	for i := range 2 * maxPartial {
		input += fmt.Sprintf("app-%d | %sline %d\n", i, part, i)
		want = append(want, fmt.Sprint("info line ", i))
	}
	if diff := cmp.Diff(want, summaries(recordsOf(t, strings.NewReader(input)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	synctest.Test(t, func(t *testing.T) {
		const length = 2 * maxParsedBytes
		got := recordsOf(t, strings.NewReader(strings.Repeat(part+strings.Repeat("x", length/4)+"\n", 4)))
		if len(got) != 1 || !strings.Contains(got[0].facts(), fmt.Sprint("truncated=", length)) {
			t.Errorf("got %d records, and no length of %d", len(got), length)
		}
	})
}

func TestLinesWithEqualTimesKeepTheirOrder(t *testing.T) {
	var input string
	var want []string
	for i := range 40 {
		input += fmt.Sprintf("2025-03-04 14:00:0%d %s %02d\n", i/20, []string{"ERROR", "INFO", "WARN"}[i%3], i)
		want = append(want, fmt.Sprintf("%02d", i))
	}
	for i := range 40 {
		input += fmt.Sprintf("%s %d\n", []string{"ERROR", "INFO", "WARN"}[i%3], 40+i)
		want = append(want, fmt.Sprint(40+i))
	}
	lines, err := stored(t.Context(), t, strings.NewReader(input))
	if checkMessages(t, lines, want...); err != nil {
		t.Error(err)
	}
}

func TestALongTraceKeepsItsStartAndItsEnd(t *testing.T) {
	frames := strings.Repeat("\tat com.shop.Pay.retry(Pay.java:12)\n", 50_000)
	input := "ERROR failed\ncom.shop.Declined: first\n" + frames + "Caused by: java.io.IOException: root\n\tat com.shop.Net.dial(Net.java:9)\n"
	for a := range recordsOf(t, strings.NewReader(input))[0].Attrs {
		if size := len(a.Value.String()); size > 4*schema.MaxLineBytes {
			t.Errorf("%s has %d bytes", a.Key, size)
		}
	}
	lines, err := stored(t.Context(), t, strings.NewReader(input))
	checkMessages(t, lines, "failed")
	stack, _ := lines[0].Attr("stack")
	if text := stack.String(); err != nil || !strings.HasPrefix(text, "com.shop.Declined") || !strings.HasSuffix(text, "root\n\tat com.shop.Net.dial(Net.java:9)") {
		t.Errorf("got %v, %s", err, text)
	}
}

func TestIndentationThatIsNoTraceIsNeverCut(t *testing.T) {
	const rows = 5000
	if got := strings.Count(rendered(t, "table\n"+strings.Repeat("  row\n", rows)), "row"); got != rows {
		t.Errorf("got %d rows", got)
	}
}

func TestARecordIsHeldOnlyForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, w := io.Pipe()
		defer w.Close()
		got := make(chan record, 100)
		go Copy(t.Context(), recorder{got: func(r record) { got <- r }}, in, slog.LevelInfo)
		after := func(input string, pause time.Duration, want ...string) {
			t.Helper()
			io.WriteString(w, input)
			time.Sleep(pause)
			synctest.Wait()
			var records []record
			for len(got) > 0 {
				records = append(records, <-got)
			}
			if diff := cmp.Diff(want, summaries(records)); diff != "" {
				t.Fatalf("after %q (-want +got):\n%s", input, diff)
			}
		}
		after("ERROR failed\n"+tracebackLine+"\n", moment/2)
		after("  File \"a.py\", line 1\nKeyError: 1\n", moment, "error failed")

		// Nor does another source's chatter hold it, or a continuation without end.
		after("api | ERROR failed\n", moment/2)
		after("db | one\n", moment/2)
		after("db | two\n", 0, "error failed")
		after("", moment, "info one", "info two")
		after("panic: no\n", maxHold/10)
		for range 9 {
			after("\tmore\n", maxHold/10)
		}
		after("\tmore\n", 0, "critical panic: no")
	})
}

func TestAnErrorTakesOnlyAFewPlainLines(t *testing.T) {
	input := "2025-03-04 14:00:00 ERROR failed\n" + strings.Repeat("plain\n", maxHeadLines) + "own\n"
	if diff := cmp.Diff([]string{"error failed", "info own"}, summaries(recordsOf(t, strings.NewReader(input)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
