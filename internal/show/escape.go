// Package show holds what the command and the page both show, so that they agree.
package show

import (
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether a terminal may act on r rather than show it.
func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Text returns s on one line, with control characters, bidirectional controls
// and invalid UTF-8 spelled as Go escapes.
func Text(s string) string {
	if isPrintableASCII(s) || utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if isControl(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Word is like [Text], but quotes s if it could not otherwise be told from the
// words around it in key=value pairs.
func Word(s string) string {
	if s == "" || strings.ContainsAny(s, ` "=`) || Text(s) != s {
		return strconv.Quote(s)
	}
	return s
}

// Value returns an attribute's value as it stands after "key=" in a row.
func Value(v slog.Value) string {
	if v.Kind() == slog.KindString {
		return Word(v.String())
	}
	return Text(v.String()) // JSON, which delimits itself
}

// AppendPairs appends " key=value" for each attribute, as a row shows them.
func AppendPairs(b []byte, attrs ...slog.Attr) []byte {
	for _, a := range attrs {
		b = append(append(b, ' '), Word(a.Key)...)
		b = append(append(b, '='), Value(a.Value)...)
	}
	return b
}

// Block is like [Text], but keeps the line breaks and indentation of a stack trace.
func Block(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, l := range lines {
		text := strings.TrimLeft(l, "\t")
		lines[i] = l[:len(l)-len(text)] + Text(text)
	}
	return strings.Join(lines, "\n")
}

// JSONLines returns a writer of whole lines of compact JSON. It escapes what JSON
// allows in a string but a terminal may act on, which changes no value.
func JSONLines(w io.Writer) io.Writer { return jsonLines{w} }

type jsonLines struct{ w io.Writer }

func (j jsonLines) Write(p []byte) (int, error) {
	safe := make([]byte, 0, len(p))
	for _, r := range string(p) {
		if r != '\n' && isControl(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	if _, err := j.w.Write(safe); err != nil {
		return 0, err
	}
	return len(p), nil
}
