package line

import (
	"encoding/json"
	"iter"
	"strings"
)

// A Member is a key and its value as JSON.
type Member struct{ Key, Value string }

// IsString reports whether the value is a string.
func (m Member) IsString() bool { return m.Value[0] == '"' }

// Text returns the value, less its quoting if it is a string.
func (m Member) Text() string {
	if !m.IsString() {
		return m.Value
	}
	return unquote(m.Value)
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	json.Unmarshal([]byte(quoted), &text) // it is known to be valid
	return text
}

// Members yields the members of a valid object in order and with any duplicates,
// without copying them or taking nested values apart.
func Members(object string) iter.Seq[Member] {
	return func(yield func(Member) bool) {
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
				if key != "" && !yield(Member{unquote(key), token(i)}) {
					return
				}
				start = i + 1
			}
		}
	}
}
