package mask

import "strings"

// A scanner finds the variables of a text, from left to right.
type scanner struct {
	text       string
	separators class
	pos        int
	start, end int // the variable that next found
}

// next advances to the next variable and reports whether there is one.
func (s *scanner) next() bool {
	text := s.text
	for start := s.pos; start < len(text); start++ {
		if classes[text[start]]&s.separators != 0 {
			continue
		}
		end, seen := run(text, start, s.separators)
		if seen&slash != 0 && isPath(text[start:end]) {
			s.pos, _ = run(text, end, boundary) // a query is part of it
			s.start, s.end = start, start+len(trimEnd(text[start:s.pos]))
			return true
		}
		token := text[start:end]
		if seen&punctuation != 0 {
			token = trimEnd(token)
		}
		from, to := 0, 0
		switch {
		case seen&(dot|at) != 0 && isAddress(token, seen), seen&letter == 0 && s.isHex(token, seen):
			to = len(token)
		case seen&digit != 0:
			from, to = numberIn(text, start, start+len(token))
		case seen&upper != 0 && isDateName(token) && continuesDate(text[end:]),
			s.end > 0 && isHalfOfDay(token) && strings.TrimSpace(text[s.end:start]) == "":
			to = len(token)
		}
		if from < to {
			s.pos, s.start, s.end = end, start+from, start+to
			return true
		}
		start = end
	}
	return false
}

// isHex reports whether a token with no letter past f, and no digit to give it
// away, is a hexadecimal number: it is too long for a word or, being a part of
// a token, may well be a piece of a UUID.
func (s *scanner) isHex(token string, seen class) bool {
	return seen&^upper == hexLetter && (len(token) >= 8 || s.separators == partSeparators && len(token) == 4)
}

// trimEnd removes the punctuation that belongs to the sentence, not the token.
func trimEnd(token string) string {
	for token != "" && classes[token[len(token)-1]]&(dot|symbol) != 0 {
		token = token[:len(token)-1]
	}
	return strings.TrimSuffix(token, `\`) // of an escaped quote
}
