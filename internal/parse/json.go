package parse

import (
	"encoding/json"
	"iter"
	"strings"
)

// members yields the keys and the JSON values of a valid object, in order and
// with any duplicates.
func members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		// The object is valid, so decoding it cannot fail.
		d := json.NewDecoder(strings.NewReader(object))
		d.Token()
		var value json.RawMessage
		for d.More() {
			key, _ := d.Token()
			d.Decode(&value)
			if !yield(key.(string), string(value)) {
				return
			}
		}
	}
}

// unquote returns the text of a valid JSON value, if it is a string.
func unquote(value string) (text string, ok bool) {
	if value[0] != '"' {
		return "", false
	}
	if !strings.Contains(value, `\`) {
		return value[1 : len(value)-1], true
	}
	err := json.Unmarshal([]byte(value), &text)
	return text, err == nil
}
