package show

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/schema"
)

// A glob is the literal parts of a text in which <*> stands for anything.
// The nil glob is nowhere.
type glob []string

// cutMark is where a text was cut, perhaps through a <*>. A counted message has a checksum there.
var cutMark = regexp.MustCompile(`(<\*?)?` + schema.Ellipsis + `([0-9a-f]{16}$|\*?>)?`)

func globOf(text string) glob {
	return strings.Split(cutMark.ReplaceAllLiteralString(text, mask.Placeholder), mask.Placeholder)
}

// equals reports whether g covers all of s.
func (g glob) equals(s string) bool {
	return g.find(s, func(i int) bool { return i == 0 }, func(i int) bool { return i == len(s) })
}

// within reports whether g covers any part of s.
func (g glob) within(s string) bool {
	anywhere := func(int) bool { return true }
	return g.find(s, anywhere, anywhere)
}

// amongWords reports whether g covers a part of s that does not begin or end
// inside a word or a value: id=1 is in "(id=1)." but not in "id=1.5" or "uid=1".
func (g glob) amongWords(s string) bool {
	const joiners = "._-:/"
	return g.find(s, func(i int) bool {
		r, _ := utf8.DecodeLastRuneInString(s[:i])
		return !isAlphanumeric(r) && r != '.' && r != '_' && r != '-'
	}, func(i int) bool {
		r, _ := utf8.DecodeRuneInString(strings.TrimLeft(s[i:], joiners))
		return !isAlphanumeric(r)
	})
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// find reports whether g covers some s[i:j] with mayStart(i) and mayEnd(j). The first
// place that suits a part leaves the most room for the others, so it never goes back.
func (g glob) find(s string, mayStart, mayEnd func(int) bool) bool {
	from := 0
	for n, part := range g {
		for ; ; from++ {
			if from > len(s) {
				return false
			}
			i := strings.Index(s[from:], part)
			if i < 0 {
				return false
			}
			if from += i; (n > 0 || mayStart(from)) && (n < len(g)-1 || mayEnd(from+len(part))) {
				break
			}
		}
		from += len(part)
	}
	return g != nil
}

// squeeze makes each run of white space one space, as copying from a page may.
func squeeze(s string) string {
	if isPrintableASCII(s) && !strings.Contains(s, "  ") {
		return s
	}
	spaced := false
	return strings.Map(func(r rune) rune {
		wasSpaced := spaced
		if spaced = unicode.IsSpace(r); !spaced {
			return r
		} else if wasSpaced {
			return -1
		}
		return ' '
	}, s)
}
