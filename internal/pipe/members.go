package pipe

import (
	"encoding/json"
	"iter"
	"strings"
)

// A member is a key and its value as JSON.
type member struct{ key, value string }

// text returns the value, less its quoting if it is a string.
func (m member) text() string {
	if m.value[0] != '"' {
		return m.value
	}
	return unquote(m.value)
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	json.Unmarshal([]byte(quoted), &text) // it is known to be valid
	return text
}

// members yields the members of a valid object in order, without copying them or
// taking nested values apart.
func members(object string) iter.Seq[member] {
	return func(yield func(member) bool) {
		var key string
		start, depth := 1, 0
		token := func(end int) string { return strings.TrimSpace(object[start:end]) }
		for i := 1; i < len(object); i++ {
			switch c := object[i]; {
			case c == '"':
				for i++; object[i] != '"'; i++ {
					if object[i] == '\\' {
						i++
					}
				}
			case c == '{' || c == '[':
				depth++
			case depth > 0:
				if c == '}' || c == ']' {
					depth--
				}
			case c == ':':
				key, start = token(i), i+1
			case c == ',' || c == '}':
				if key != "" && !yield(member{unquote(key), token(i)}) {
					return
				}
				start = i + 1
			}
		}
	}
}
