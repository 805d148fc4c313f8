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
	if s = skipSpace(s); byteAt(s, 0) != '{' {
		return false
	}
	for separator := byte('{'); byteAt(s, 0) == separator; separator = ',' {
		key, rest, ok := cutKey(s[1:])
		if !ok {
			return separator == '{' && strings.TrimSpace(s[1:]) == "}"
		}
		var value string
		switch value, s = cutValue(rest); {
		case byteAt(value, 0) == '"' && s != "":
			visit(Member{Key: unquote(key), Value: unquote(value)})
		case IsPlainLiteral(value) || json.Valid([]byte(value)):
			visit(Member{Key: unquote(key), Value: value, IsLiteral: true})
		default:
			return false
		}
	}
	return strings.TrimSpace(s) == "}"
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

// cutKey splits off the quoted key that s starts with, and its colon.
func cutKey(s string) (key, rest string, ok bool) {
	key, rest = cutValue(skipSpace(s))
	rest, ok = strings.CutPrefix(rest, ":")
	return key, skipSpace(rest), ok && byteAt(key, 0) == '"'
}

// cutValue splits off the value that s starts with, as it is written. It checks nothing.
func cutValue(s string) (value, rest string) {
	if byteAt(s, 0) == '"' {
		end := stringEnd(s, 0)
		return s[:end], skipSpace(s[end:])
	}
	end := valueEnd(s, 0)
	return strings.TrimSpace(s[:end]), s[end:]
}

// stringEnd returns the index after the string whose opening quote is s[i], or
// len(s) if it is not closed.
func stringEnd(s string, i int) int {
	for {
		n := strings.IndexByte(s[i+1:], '"')
		if n < 0 {
			return len(s)
		}
		i += 1 + n
		backslashes := 0
		for s[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

// valueEnd returns the index of the comma or bracket that follows the value
// in which s starts, depth brackets deep.
func valueEnd(s string, depth int) int {
	for i := 0; i < len(s); i++ {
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

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' && (s[0] == ' ' || s[0] == '\t' || s[0] == '\n' || s[0] == '\r') {
		s = s[1:]
	}
	return s
}

// byteAt returns s[i], or zero past the end.
func byteAt(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}
