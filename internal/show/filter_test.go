package show

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/schema"
)

func check[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func lineOf(message string, pairs ...string) redislog.Line {
	l := redislog.Line{Message: message}
	for i := 0; i < len(pairs); i += 2 {
		l.Attrs = append(l.Attrs, slog.String(pairs[i], pairs[i+1]))
	}
	return l
}

func parse(t *testing.T, text string) Filter {
	t.Helper()
	f, err := ParseFilter(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return f
}

// selected returns the letters of the sample lines that f selects.
func selected(f Filter) (letters string) {
	for i, l := range []redislog.Line{
		lineOf("served", "id", "req-1", "host", "a"),
		lineOf("served", "id", "req-10", "host", "b"),
		lineOf("read  failed\tearly", "err", "i/o Timeout", "host", "a"),
		lineOf("retry (id=req-1) of ls -l took 35ms"),
		lineOf(`Get "http://x/y": timeout`, "a b", "", "dir", `C:\dir`),
		{Message: "tagged", Attrs: []slog.Attr{slog.Any("n", line.Literal("200")), slog.Any("tags", line.Literal(`["a b","c"]`))}},
	} {
		if f.Match(l) {
			letters += string(rune('A' + i))
		}
	}
	return letters
}

func TestFilter(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "ABCDEF",
		"timeout":                       "CE",
		"Timeout":                       "C",
		"early\u00a0read":               "C",
		`"early read"`:                  "",
		`"read failed early"`:           "C",
		`failed\tearly`:                 "C",
		"req-1":                         "ABD",
		"id=req-1":                      "AD",
		"id=req":                        "",
		"d=req-1":                       "",
		"host=A":                        "",
		"host!=a":                       "BDEF",
		"-host=a served":                "B",
		"-served -timeout":              "DF",
		`-"i/o timeout" host=<*>`:       "AB",
		`err="i/o Timeout"`:             "C",
		"err=i/o":                       "",
		"msg=served":                    "AB",
		"msg=serve":                     "",
		`"retry (id=<…ls -l"`:           "D",
		"msg=ser…":                      "AB",
		`msg="retry <*> took <*>"`:      "D",
		`msg="<*> took"`:                "",
		"retry (id=<*>) of ls -l":       "D",
		`Get "<*>": timeout`:            "E",
		`"a b"=""`:                      "E",
		`dir="C:\dir"`:                  "E",
		"n=200":                         "F",
		"n=20":                          "",
		`tagged n=200 tags=["a b","c"]`: "F",
		"--":                            "",
		"- =":                           "ABD",
	} {
		check(t, text, want, selected(parse(t, text)))
	}
}

func TestSingleTerms(t *testing.T) {
	for text, want := range map[string]string{"ls -l": "D", "id=req-1": "ABD", `"http`: "E", `err="i/o`: "C", "err=i/o t": "C"} {
		check(t, text, want, selected(Phrase(text)))
	}
	for text, want := range map[string]string{"id=req-1": "A", "host!=a": "BDEF", "err=i/o Timeout": "C", `err="i/o Timeout"`: "C", "a b=": "E"} {
		f, err := ParsePair(text)
		check(t, text, nil, err)
		check(t, text, want, selected(f))
	}
}

func TestMalformedFilters(t *testing.T) {
	for _, text := range []string{`"a b`, `x err="a b`, `-"a\"`, `"`} {
		if _, err := ParseFilter(text); err == nil || !strings.Contains(err.Error(), "no closing quote") {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range []string{"host", "=a", "!=a"} {
		if _, err := ParsePair(text); err == nil {
			t.Errorf("%s is a pair", text)
		}
	}
}

func TestALineIsFoundByItsOwnText(t *testing.T) {
	pieces := strings.Split("a|Bc|1|é| | |\t|\n|\v|\u0085|\u00a0|\x00|\xff|-|=|!=|\\|:|.|(|<*>|\"x y\" ", "|")
	r := rand.New(rand.NewPCG(1, 2))
	random := func() (s string) {
		for range r.IntN(7) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		l := lineOf("m "+random(), "k"+random(), random())
		a := l.Attrs[0]
		row := Text(l.Message) + "  " + Word(a.Key) + "=" + Value(a.Value)
		if f, err := ParseFilter(row); err == nil && !f.Match(l) {
			t.Fatalf("the row %q does not find itself", row)
		}
		for _, text := range []string{AttrTerm(a), MessageTerm(l.Message), MessageTerm(mask.Variables(l.Message)), CauseTerm(mask.Variables(a.Value.String()))} {
			if !parse(t, text).Match(l) || parse(t, "-"+text).Match(l) {
				t.Fatalf("%s does not tell %q", text, row)
			}
		}
	}
}

func TestACutMessageFindsItsLines(t *testing.T) {
	long := strings.Repeat("long ", 300)
	f := parse(t, MessageTerm(schema.Cut(long, 1000)))
	check(t, "its line, and another", []bool{true, false}, []bool{f.Match(lineOf(long)), f.Match(lineOf("long"))})
}

func BenchmarkFilter(b *testing.B) {
	f, _ := ParseFilter(`"timed out" host!=web-1`)
	l := lineOf("payment failed", "host", "web-3", "order", "10155", "err", "dial tcp 10.0.0.1:443: connection refused")
	b.ReportAllocs()
	for b.Loop() {
		f.Match(l)
	}
}
