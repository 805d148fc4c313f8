// Package term prints logged text to a terminal without letting it take control.
package term

import (
	"os"
	"strings"
	"unicode"
)

// A Screen is what is known of where output goes. The zero Screen is a file or a pipe.
type Screen struct {
	Colour  bool
	Columns int // zero if lines may be any length
}

// ScreenOf describes f, heeding NO_COLOR and TERM.
func ScreenOf(f *os.File, getenv func(string) string) Screen {
	columns, isTerminal := size(f)
	return Screen{isTerminal && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb", columns}
}

// A Style is the numbers in the escape sequence that sets a colour or a weight.
type Style string

// These use only the terminal's own palette, so they suit light and dark themes.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Cyan    Style = "36"
	Alarm   Style = "1;31"
	Novelty Style = "1;35"
)

// Paint returns text, which must already be safe, in the given style.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Width estimates how many columns text takes.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case 0x2e80 <= r && r <= 0xd7a3, 0xff01 <= r && r <= 0xff60, 0x1f300 <= r && r <= 0x3ffff: // East Asian scripts, emoji
		return 2
	}
	return 1
}

// cut shortens text to at most columns, with an ellipsis at its end or after its first third.
func cut(text string, columns int, keepEnd bool) string {
	if Width(text) <= columns {
		return text
	}
	runes := []rune(text)
	tail := len(runes)
	for least := columns/3 + 1; keepEnd && columns-runeWidth(runes[tail-1]) >= least; tail-- {
		columns -= runeWidth(runes[tail-1])
	}
	head := 0
	for ; runeWidth(runes[head]) < columns; head++ {
		columns -= runeWidth(runes[head])
	}
	start, end := string(runes[:head]), string(runes[tail:])
	// The halves of two words would read as one.
	if i, j := strings.LastIndexByte(start, ' '), strings.IndexByte(end, ' '); i > 0 && j >= 0 && j < len(end)/2 {
		start, end = start[:i+1], end[j:]
	}
	return start + "…" + end
}
