// Package mask hides the variable parts of a log message, so that the
// messages of one logging statement are counted together.
package mask

import (
	"strings"
	"unicode"
	"unsafe"
)

// Placeholder stands for a variable part.
const Placeholder = "<*>"

// Variables returns message with <*> in place of its numbers, identifiers,
// paths, addresses and dates. Codes that identify an error, and the
// punctuation around a variable, stay.
//
// If that would leave no word, only the parts of each token that have a digit
// are masked; if that would too, message is returned as it is.
//
// The result depends on message alone. Variables allocates once if it changes
// the message, and otherwise not at all.
func Variables(message string) string {
	s, ok := firstVariable(message)
	if !ok {
		return message
	}
	// At worst, every other byte from here on becomes a placeholder.
	masked := replace(make([]byte, 0, s.start+len(Placeholder)+2*(len(s.text)-s.end)), s)
	return unsafe.String(&masked[0], len(masked))
}

// Append appends what Variables returns to dst. It allocates only to grow dst.
func Append(dst []byte, message string) []byte {
	if s, ok := firstVariable(message); ok {
		return replace(dst, s)
	}
	return append(dst, message...)
}

// firstVariable returns a scanner at the first part of message that is to be masked.
func firstVariable(message string) (scanner, bool) {
	for _, separators := range [...]class{tokenSeparators, partSeparators} {
		s := scanner{text: message, separators: separators}
		if !s.next() {
			break
		}
		if leavesWord(s) {
			return s, true
		}
	}
	return scanner{}, false
}

// leavesWord reports whether the text has a letter outside its variables.
// The scanner is at the first of them.
func leavesWord(s scanner) bool {
	for from := 0; !strings.ContainsFunc(s.text[from:s.start], unicode.IsLetter); {
		from = s.end
		if !s.next() {
			return strings.ContainsFunc(s.text[from:], unicode.IsLetter)
		}
	}
	return true
}

// replace masks the variable that the scanner is at and all that follow.
func replace(dst []byte, s scanner) []byte {
	from := 0
	for more := true; more; more = s.next() {
		// A date, or a list of any length, is one variable.
		if gap := s.text[from:s.start]; from == 0 || strings.TrimLeft(gap, ", ") != "" {
			dst = append(append(dst, gap...), Placeholder...)
		}
		from = s.end
	}
	return append(dst, s.text[from:]...)
}
