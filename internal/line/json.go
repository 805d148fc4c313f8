package line

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Member is a key of a structured line, and its value.
type Member struct {
	Key       string
	Value     string // a string's text, or any other JSON value as it was written
	IsLiteral bool   // the value is not a string
}

// IsObject reports whether the value is a JSON object.
func (m Member) IsObject() bool { return m.IsLiteral && m.Value[0] == '{' }

// EachMember visits the members of a JSON object in order and with any duplicates,
// without taking nested values apart. It copies only strings that have escapes.
// If s turns out not to be an object, it returns false, perhaps after some visits.
func EachMember(s string, visit func(Member)) (ok bool) {
	i := skipSpace(s, 0)
	if byteAt(s, i) != '{' {
		return false
	}
	if end := skipSpace(s, i+1); byteAt(s, end) == '}' {
		return skipSpace(s, end+1) == len(s)
	}
	for more := true; more; more = byteAt(s, i) == ',' {
		key := skipSpace(s, i+1)
		keyEnd := stringEnd(s, key)
		colon := skipSpace(s, keyEnd)
		if byteAt(s, key) != '"' || byteAt(s, colon) != ':' {
			return false
		}
		m := Member{Key: unquote(s[key:keyEnd])}
		if value := skipSpace(s, colon+1); byteAt(s, value) == '"' {
			if i = stringEnd(s, value); i == len(s) {
				return false
			}
			m.Value, i = unquote(s[value:i]), skipSpace(s, i)
		} else {
			i = valueEnd(s, value, 0)
			if m.Value, m.IsLiteral = strings.TrimSpace(s[value:i]), true; !isLiteral(m.Value) {
				return false
			}
		}
		visit(m)
	}
	return byteAt(s, i) == '}' && skipSpace(s, i+1) == len(s)
}

// isLiteral is json.Valid, but quick for the commonest values.
func isLiteral(s string) bool {
	return IsPlainLiteral(s) || json.Valid([]byte(s))
}

// IsPlainLiteral reports whether s is true, false or a number without an exponent, as JSON spells them.
func IsPlainLiteral(s string) bool {
	number, point := strings.TrimPrefix(s, "-"), 0
	for i := range len(number) {
		if number[i] == '.' && point == 0 && i > 0 && i < len(number)-1 {
			point = i
		} else if !isDigit(number[i]) {
			return s == "true" || s == "false"
		}
	}
	return number != "" && (number[0] != '0' || !isDigit(byteAt(number, 1)))
}

// unquote returns the text of a JSON string. One with a bad escape stays as it was written.
func unquote(quoted string) string {
	inside := quoted[1 : len(quoted)-1]
	if strings.IndexByte(inside, '\\') < 0 {
		return inside
	}
	// A line that a container runtime has wrapped is full of these few escapes, for which the libraries are slow.
	text := make([]byte, 0, 512)
	for i := 0; i < len(inside); i++ {
		c := inside[i]
		if c == '\\' {
			i++
			if c = shortEscapes[byteAt(inside, i)]; c == 0 {
				return unquoteAny(quoted)
			}
		}
		text = append(text, c)
	}
	return string(text)
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'n': '\n', 'r': '\r', 't': '\t'}

func unquoteAny(quoted string) string {
	if text, err := strconv.Unquote(quoted); err == nil {
		return text // several times faster, but it knows neither \/ nor surrogate pairs
	}
	text := quoted[1 : len(quoted)-1]
	json.Unmarshal([]byte(quoted), &text)
	return text
}

// stringEnd returns the index after the string whose opening quote is s[i], or
// len(s) if it is not closed.
func stringEnd(s string, i int) int {
	for i++; i < len(s); i++ {
		switch s[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(s)
}

// valueEnd returns the index of the comma or bracket that follows the value
// in which s[i] lies, depth brackets deep.
func valueEnd(s string, i, depth int) int {
	for ; i < len(s); i++ {
		c := s[i]
		if depth == 0 && (c == ',' || c == ']' || c == '}') {
			return i
		}
		switch c {
		case '"':
			i = stringEnd(s, i) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	return len(s)
}

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\t' || s[i] == '\n' || s[i] == '\r') {
		i++
	}
	return i
}

// byteAt returns s[i], or zero past the end.
func byteAt(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}
