package line

import (
	"bytes"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/schema"
)

// elided is the least that stands for a value that was cut.
const elided = `"` + schema.Ellipsis + `"`

// appendValue appends the JSON value v in at most room bytes: whole if it fits,
// or else up to a last string that ends in "…", with the brackets open there
// closed. For a value that does not fit, room must be at least len(elided).
func appendValue(dst, v []byte, room int) []byte {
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
		if c == '[' || c == ':' || c == ',' && bytes.HasSuffix(closers, []byte("]")) {
			if i+1+len(elided)+len(closers) > room {
				break
			}
			cut, closersAtCut = i+1, closers
		}
	}
	dst = append(append(dst, v[:cut]...), '"')
	if v[cut] == '"' {
		dst = append(dst, stringStart(v[cut+1:], room-cut-len(elided)-len(closersAtCut))...)
	}
	dst = append(dst, schema.Ellipsis+`"`...)
	for i := range closersAtCut {
		dst = append(dst, closersAtCut[len(closersAtCut)-1-i])
	}
	return dst
}

// stringStart returns the whole characters in the first room bytes of s,
// which is the inside of a JSON string.
func stringStart(s []byte, room int) []byte {
	end := 0
	for end < len(s) && s[end] != '"' {
		size := charSize(s[end:])
		if end+size > min(room, len(s)) {
			break
		}
		end += size
	}
	return s[:end]
}

// charSize returns the length of the rune, escape or surrogate pair that starts s.
func charSize(s []byte) int {
	const escape = len(`\u0000`)
	switch {
	case s[0] != '\\':
		_, size := utf8.DecodeRune(s)
		return size
	case len(s) < escape || s[1] != 'u':
		return len(`\n`)
	case (s[2] == 'd' || s[2] == 'D') && bytes.ContainsAny(s[3:4], "89abAB") && bytes.HasPrefix(s[escape:], []byte(`\u`)):
		return 2 * escape
	}
	return escape
}

// stringEnd returns the index after the string whose opening quote is b[i].
func stringEnd(b []byte, i int) int {
	for i++; i < len(b); i++ {
		switch b[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(b)
}

// valueEnd returns the index of the comma or bracket that follows the value
// in which b[i] lies, depth brackets deep.
func valueEnd(b []byte, i, depth int) int {
	for ; i < len(b); i++ {
		c := b[i]
		if depth == 0 && (c == ',' || c == ']' || c == '}') {
			return i
		}
		switch c {
		case '"':
			i = stringEnd(b, i) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	return len(b)
}
