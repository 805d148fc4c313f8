package schema

import (
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"
)

func TestTextWithinTheLimitIsUnchanged(t *testing.T) {
	s := strings.Repeat("x", 64)
	var got string
	if allocs := testing.AllocsPerRun(10, func() { got = Cut(s, 64) }); got != s || allocs != 0 {
		t.Errorf("got %q with %v allocations", got, allocs)
	}
}

func TestTextIsCutBetweenRunes(t *testing.T) {
	s := strings.Repeat("aé世😀", 20)
	for limit := 19; limit < len(s); limit++ {
		got := Cut(s, limit)
		start, _, cut := strings.Cut(got, "…")
		if !cut || len(got) > limit || len(got) < limit-3 || !utf8.ValidString(got) || !strings.HasPrefix(s, start) {
			t.Errorf("limit %d: got %q", limit, got)
		}
		if unsafe.StringData(got) == unsafe.StringData(s) {
			t.Errorf("limit %d: the result keeps the whole text alive", limit)
		}
	}
}

func TestLongTextsStayApart(t *testing.T) {
	for _, unit := range []string{"x", "\x80"} {
		s := strings.Repeat(unit, 5000)
		if a, b := Cut(s+"a", 64), Cut(s+"b", 64); a == b {
			t.Errorf("both became %q", a)
		}
	}
}

// Processes of different versions share keys, so the suffix must never change.
func TestTextSuffixIsStable(t *testing.T) {
	const want = "the q…1f2616aa2c2bb398"
	if got := Cut("the quick brown fox jumps over the lazy dog", 24); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkText(b *testing.B) {
	s := strings.Repeat("x", 10<<20)
	b.ReportAllocs()
	for b.Loop() {
		Cut(s, 1000)
	}
}
