package line

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// parsed is Parsed, flat for the sake of short literals.
type parsed struct {
	Time    time.Time
	Level   slog.Level
	Message string
	Attrs   []slog.Attr
}

func TestLine(t *testing.T) {
	const stamp = `"time":"2027-01-02T15:04:05.123456789Z"`
	at := time.Date(2027, 1, 2, 15, 4, 5, 123456789, time.UTC)
	local := time.Date(2027, 1, 2, 15, 4, 5, 0, time.Local)
	const band = slog.LevelWarn
	literal := func(key, text string) slog.Attr { return slog.Any(key, Literal(text)) }
	for _, c := range []struct {
		name, raw string
		want      parsed
	}{
		{"slog", `{` + stamp + `,"level":"WARN+1","msg":"a\n\"b\"","z":"1","a":9007199254740993,"f":1.10,"ok":true,"err":null,"ids":[1,{"x":2}]}`,
			parsed{at, band + 1, "a\n\"b\"", []slog.Attr{slog.String("z", "1"), slog.Int64("a", 9007199254740993), literal("f", "1.10"),
				slog.Bool("ok", true), literal("err", "null"), literal("ids", `[1,{"x":2}]`)}}},
		{"groups", `{"msg":"m","req":{"url":{"path":"/"},"none":{}}}`,
			parsed{Level: band, Message: "m", Attrs: []slog.Attr{slog.String("req.url.path", "/"), literal("req.none", "{}")}}},
		{"duplicate keys", `{` + stamp + `,"level":"ERROR","msg":"m","msg":"n","level":"INFO","time":"2020-01-01T00:00:00Z"}`,
			parsed{at, slog.LevelError, "m", []slog.Attr{slog.String("msg", "n"), slog.String("level", "INFO"), slog.String("time", "2020-01-01T00:00:00Z")}}},
		{"Google Cloud's keys", `{"timestamp":"2027-01-02T15:04:05.123456789Z","severity":"CRITICAL","message":"m","msg":"n","level":"info","time":"2020-01-01T00:00:00Z"}`,
			parsed{at, slog.LevelError + 4, "m", []slog.Attr{slog.String("msg", "n"), slog.String("level", "info"), slog.String("time", "2020-01-01T00:00:00Z")}}},
		{"an attribute named message", `{` + stamp + `,"level":"WARN","source":{"line":1},"msg":"","message":"n"}`,
			parsed{at, band, "", []slog.Attr{slog.Int("source.line", 1), slog.String("message", "n")}}},
		{"unreadable fields", `{"time":17,"level":"LOUD","msg":"m"}`,
			parsed{Level: band, Message: "m", Attrs: []slog.Attr{slog.Int("time", 17), slog.String("level", "LOUD")}}},
		{"an attribute named as a dropped key", `{"msg":"m","level":"debug","time":"2020-01-01T00:00:00Z"}`,
			parsed{Level: band, Message: "m", Attrs: []slog.Attr{slog.String("level", "debug"), slog.String("time", "2020-01-01T00:00:00Z")}}},
		{"message first", `{"msg":"m"}`, parsed{Level: band, Message: "m"}},
		{"book, one space", "Sat Jan  2 15:04:05 2027 disk full", parsed{Time: local, Level: band, Message: "disk full"}},
		{"book, two spaces", "Sat Jan  2 15:04:05 2027  disk full", parsed{Time: local, Level: band, Message: "disk full"}},
		{"broken JSON", `{"msg":"m"`, parsed{Level: band, Message: `{"msg":"m"`}},
		{"not an object", `[1]`, parsed{Level: band, Message: `[1]`}},
		{"empty", "", parsed{Level: band}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := Parse(c.raw, band)
			if diff := cmp.Diff(c.want, parsed{got.Time, got.Level, got.Message, got.Attrs}); diff != "" {
				t.Errorf("Line (-want +got):\n%s", diff)
			}
			if got := TimeOf(c.raw); !got.Equal(c.want.Time) {
				t.Errorf("Time = %v, want %v", got, c.want.Time)
			}
		})
	}
}

func TestValuesPrintAndMarshalAsWritten(t *testing.T) {
	for kind, texts := range map[slog.Kind][]string{
		slog.KindInt64:   {"0", "-9223372036854775808"},
		slog.KindUint64:  {"18446744073709551615"},
		slog.KindFloat64: {"-12.5", "0.0001"},
		slog.KindBool:    {"false"},
		slog.KindAny:     {"12345678901234567890.10", "18446744073709551616", "-0", "1.0", "1e+21", "0.00001", "null", "[1.5]"},
	} {
		for _, text := range texts {
			value := Parse(`{"n":`+text+`}`, 0).Attrs[0].Value
			marshalled, err := json.Marshal(value.Any())
			if value.Kind() != kind || value.String() != text || string(marshalled) != text {
				t.Errorf("%s: Kind = %v, String = %s, Marshal = %s, %v", text, value.Kind(), value, marshalled, err)
			}
		}
	}
}

func TestDeepObjectsAreFlattenedOnlySoFar(t *testing.T) {
	attrs := Parse(strings.Repeat(`{"a":`, 1000)+"1"+strings.Repeat("}", 1000), 0).Attrs
	if len(attrs) != 1 || strings.Count(attrs[0].Key, "a") != maxDepth {
		t.Errorf("got %.100v, want one attribute %d deep", attrs, maxDepth)
	}
}

func FuzzLine(f *testing.F) {
	f.Add(`{"time":"2027-01-02T15:04:05Z","level":"INFO","msg":"\u00e9","g":{"a":[1]}} `)
	f.Add("Sat Jan  2 15:04:05 2027 m")
	f.Fuzz(func(t *testing.T, raw string) {
		for _, a := range Parse(raw, 0).Attrs {
			if _, err := json.Marshal(a.Value.Any()); err != nil {
				t.Errorf("attribute %q: %v", a.Key, err)
			}
		}
	})
}
