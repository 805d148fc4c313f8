package line

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/schema"
)

// elided is the least that stands for a value that was cut.
const elided = `"` + schema.Ellipsis + `"`

// appendValue appends the JSON value v in at most room bytes: whole if it fits,
// or else up to a last string with "…" for its middle, and the brackets open there
// closed. For a value that does not fit, room must be at least len(elided).
func appendValue(dst []byte, v string, room int) []byte {
	if len(v) <= room {
		return append(dst, v...)
	}
	// Find the last place where a value starts and there is room to finish.
	var cut int
	var closers, closersAtCut []byte
	for i := 0; i < room; i++ {
		c := v[i]
		switch c {
		case '"':
			i = stringEnd(v[:room], i) - 1
		case '[':
			closers = append(closers, ']')
		case '{':
			closers = append(closers, '}')
		case ']', '}':
			closers = closers[:max(0, len(closers)-1)]
		}
		if c == '[' || c == ':' || c == ',' && len(closers) > 0 && closers[len(closers)-1] == ']' {
			if i+1+len(elided)+len(closers) > room {
				break
			}
			cut, closersAtCut = i+1, closers
		}
	}
	text := schema.Ellipsis
	if v[cut] == '"' {
		inside := strings.TrimSuffix(v[cut+1:stringEnd(v, cut)], `"`)
		text = withoutMiddle(inside, room-cut-len(elided)-len(closersAtCut))
	}
	slices.Reverse(closersAtCut)
	return append(append(dst, v[:cut]+`"`+text+`"`...), closersAtCut...)
}

// withoutMiddle returns "…" between whole characters from each end of s, the inside of a
// JSON string, of which it keeps room bytes. The end of a trace or a wrapped error is its cause.
func withoutMiddle(s string, room int) string {
	if len(s) <= room {
		return s + schema.Ellipsis
	}
	from, _ := charAround(s, room/2)
	_, to := charAround(s, len(s)-(room-from)-1)
	return s[:from] + schema.Ellipsis + s[to:]
}

// charAround returns the bounds of the character that holds s[n], in the inside of a JSON string.
func charAround(s string, n int) (start, end int) {
	for end <= n {
		if i := strings.IndexByte(s[end:n+1], '\\'); i >= 0 {
			start = end + i
		} else {
			start = max(end, schema.RuneStart(s, n))
		}
		end = start + charSize(s[start:])
	}
	return start, min(end, len(s))
}

// charSize returns the length of the rune, escape or surrogate pair that starts s.
func charSize(s string) int {
	const escape = len(`\u0000`)
	switch {
	case s[0] != '\\':
		_, size := utf8.DecodeRuneInString(s)
		return size
	case len(s) < escape || s[1] != 'u':
		return len(`\n`)
	case (s[2] == 'd' || s[2] == 'D') && strings.ContainsAny(s[3:4], "89abAB") && strings.HasPrefix(s[escape:], `\u`):
		return 2 * escape
	}
	return escape
}
