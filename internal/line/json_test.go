package line

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestWhatIsNoObject(t *testing.T) {
	for _, s := range []string{"", "{", `{"`, `{"a"`, `{"a":`, `{"a":"`, `{"a":"b"`, `{"a":"b\"}`, `{"a":}`, `{"a":1,}`, `{,}`, `{a:1}`, `{"a":01}`,
		`{"a":1 2}`, `{"a":"b" "c"}`, `{"a":[1}`, `{"a":1]`, `{"a":{"b"}}`, `{"a":yes}`, `{} x`, `{"a":1}{"a":2}`, `[1]`} {
		if EachMember(s, func(Member) {}) {
			t.Errorf("%s was read as an object", s)
		}
	}
}

// FuzzEachMember checks the scanner against encoding/json.
func FuzzEachMember(f *testing.F) {
	f.Add(` { "a" : "b\"\\" , "\u00e9\/":"\ud83d\ude00\n", "n":-1.5e3 , "z":0,"o":{"p":["}",null]},"":true } `)
	f.Add(`{ }`)
	f.Fuzz(func(t *testing.T, s string) {
		got := make(map[string]Member)
		ok := EachMember(s, func(m Member) { got[m.Key] = m })
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(s), &object) != nil || object == nil || !utf8.ValidString(s) {
			return
		}
		want := make(map[string]Member)
		for key, value := range object {
			m := Member{key, string(value), value[0] != '"'}
			if !m.IsLiteral {
				json.Unmarshal(value, &m.Value)
			}
			want[key] = m
		}
		if diff := cmp.Diff(want, got); !ok || diff != "" {
			t.Errorf("%s: %t (-want +got):\n%s", s, ok, diff)
		}
	})
}

func BenchmarkFields(b *testing.B) {
	const raw = `{"time":"2027-01-02T15:04:05.123456789Z","level":"INFO","msg":"request served","method":"GET","path":"/api/orders/1234","status":200,"ms":12.5,"user":"alice"}`
	b.SetBytes(int64(len(raw)))
	var members []Member
	for b.Loop() {
		members = members[:0]
		EachMember(raw, func(m Member) { members = append(members, m) })
		f := Fields{Level: slog.LevelWarn}
		if f.Take(members); !strings.HasPrefix(f.Message, "request") {
			b.Fatal(f)
		}
	}
}
