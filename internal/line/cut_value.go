package line

import (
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
	dst = append(append(dst, v[:cut]...), '"')
	var start, end string
	if v[cut] == '"' {
		start, end = stringEnds(v[cut+1:], room-cut-len(elided)-len(closersAtCut))
	}
	dst = append(dst, start+schema.Ellipsis+end+`"`...)
	for i := range closersAtCut {
		dst = append(dst, closersAtCut[len(closersAtCut)-1-i])
	}
	return dst
}

// stringEnds returns whole characters from each end of the JSON string whose inside
// starts s, room bytes in all. The end of a trace or a wrapped error is its cause.
func stringEnds(s string, room int) (start, end string) {
	if s = s[:charsUntil(s, len(s))]; len(s) <= room {
		return s, ""
	}
	i := 0
	for i+charSize(s[i:]) <= room/2 {
		i += charSize(s[i:])
	}
	start, s = s[:i], s[i:]
	return start, s[charsUntil(s, len(start)+len(s)-room):]
}

// charsUntil returns the first index from n on at which a character of s, the inside
// of a JSON string, begins. It stops early at the closing quote.
func charsUntil(s string, n int) (i int) {
	for i < n {
		plain, _, escaped := strings.Cut(s[i:n], `\`)
		if quote := strings.IndexByte(plain, '"'); quote >= 0 {
			return i + quote
		}
		if i += len(plain); escaped {
			i += charSize(s[i:])
		}
	}
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return min(i, len(s))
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
