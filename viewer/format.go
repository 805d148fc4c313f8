package viewer

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	briefBytes = 300    // of a text in a closed row
	fullBytes  = 10_000 // of any text: a handler writes no more, but other writers may
)

// brief returns the start of logged text, on one line.
func brief(s string) string { return visible(s, briefBytes, false) }

// full returns logged text with its line breaks.
func full(s string) string { return visible(s, fullBytes, true) }

// visible spells out the characters that would hide or reorder text, and cuts it
// after limit bytes. Escaping markup is the template's job.
func visible(s string, limit int, multiline bool) string {
	var b strings.Builder
	b.Grow(min(len(s), limit))
	for i, r := range s {
		switch {
		case i >= limit:
			return b.String() + "…"
		case multiline && (r == '\n' || r == '\t'):
			b.WriteRune(r)
		case r == '\n':
			b.WriteRune('↵')
		case r == '\t':
			b.WriteRune('⇥')
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			fmt.Fprintf(&b, "‹0x%02X›", s[i])
		case !unicode.IsGraphic(r):
			fmt.Fprintf(&b, "‹%U›", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// count returns n, which is not negative, with its thousands marked.
func count(n int64, lowerBound bool) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	if lowerBound {
		return "≥" + s
	}
	return s
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.UTC().Format("2006-01-02 15:04:05 UTC")
}

func ago(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 5*time.Second:
		return "now"
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/day)
	}
}
