package viewer

import (
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/show"
)

const (
	briefBytes = 300    // of a text in a closed row
	fullBytes  = 10_000 // of any text: a handler writes no more, but other writers may
)

// brief returns the start of logged text on one line, with the characters that
// would hide or reorder it spelled out. Escaping markup is the template's job.
func brief(s string) string { return show.Text(cut(s, briefBytes)) }

// full is like brief, but keeps the line breaks and indentation of a stack trace.
func full(s string) string {
	lines := strings.Split(cut(s, fullBytes), "\n")
	for i, l := range lines {
		text := strings.TrimLeft(l, "\t")
		lines[i] = l[:len(l)-len(text)] + show.Text(text)
	}
	return strings.Join(lines, "\n")
}

// cut ends s at the first character that begins past limit bytes.
func cut(s string, limit int) string {
	for i := range s {
		if i >= limit {
			return s[:i] + "…"
		}
	}
	return s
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
	if d < 5*time.Second {
		return "now"
	}
	return show.Ago(d)
}
