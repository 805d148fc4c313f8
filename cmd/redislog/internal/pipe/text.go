package pipe

import "strings"

// at returns s[i], or zero outside s.
func at(s string, i int) byte {
	if 0 <= i && i < len(s) {
		return s[i]
	}
	return 0
}

// span returns the number of bytes that s starts with for which is holds.
func span(s string, is func(byte) bool) int {
	i := 0
	for i < len(s) && is(s[i]) {
		i++
	}
	return i
}

func all(s string, is func(byte) bool) bool { return s != "" && span(s, is) == len(s) }

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | ' ') }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

// isName reports whether c may be in the name of a host, a logger or a key.
func isName(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' || c == '_' || c == '-' }

func trimLeft(s string) string { return s[span(s, isBlank):] }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if at(s, 0) == prefix[0] && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
