package mask

import (
	"slices"
	"strings"
)

const (
	leastWords = 3  // that a pattern keeps
	maxSlots   = 40 // of a text, from its start, which bounds the time that a long one takes
	maxRounds  = 4  // each finds one more variable of a pattern
)

// Patterns returns the pattern of each of the messages of one name and severity:
// what [Variables] makes of it, with <*> also for a plain word, such as a user's
// name, that the messages beside it show to be a variable. Messages with one
// pattern most likely come from one logging statement. A constant message is its
// own pattern, and different error codes never share one.
//
// The result does not depend on the order of the messages, or on repeats.
func Patterns(messages []string) []string {
	patterns := make([]string, len(messages))
	for i, m := range messages {
		patterns[i] = Variables(m)
	}
	for range maxRounds {
		if !foldOnce(patterns) {
			break
		}
	}
	return patterns
}

// A family is the texts that differ only in one slot.
type family struct {
	size        int
	outcomes    int  // how many have a word like "started" there, which is seldom a name
	hasVariable bool // one of them has <*> there
}

// foldOnce replaces each text that joins a family by the pattern of its largest, and reports whether any did.
func foldOnce(texts []string) bool {
	slots := make(map[string][]slot)
	for _, text := range texts {
		if _, isRepeat := slots[text]; !isRepeat {
			slots[text] = slotsOf(text)
		}
	}
	if len(slots) < 2 {
		return false
	}
	families := make(map[frame]family, 4*len(slots))
	for text := range slots {
		for _, s := range slots[text] {
			f := families[s.frame]
			f.size++
			f.hasVariable = f.hasVariable || s.word == Placeholder
			if strings.HasSuffix(s.word, "ed") {
				f.outcomes++
			}
			families[s.frame] = f
		}
	}
	folded := false
	for i, text := range texts {
		largest := 1
		for _, s := range slots[text] {
			if f := families[s.frame]; f.size > largest && s.word != Placeholder && s.isVariableIn(f) {
				texts[i], largest, folded = s.before+Placeholder+s.after, f.size, true
			}
		}
	}
	return folded
}

// slotsOf returns the words of text that might be variables, and the empty values
// of "()" and "key=". A text with too few words has none.
func slotsOf(text string) []slot {
	slots, words := make([]slot, 0, 8), 0
	for start := 0; start <= len(text) && len(slots) < maxSlots; start++ {
		end := start
		for end < len(text) && (classes[text[end]]&tokenSeparators == 0 || text[end] == '<' || text[end] == '>') {
			end++
		}
		word := strings.TrimRight(text[start:end], ".:!?")
		if s := (slot{frame{text[:start], text[start+len(word):]}, word}); word != "" || s.isSetOff() {
			slots = append(slots, s)
		}
		if isWord(word) {
			words++
		}
		start = end
	}
	return slices.DeleteFunc(slots, func(s slot) bool {
		return words < leastWords || words == leastWords && isWord(s.word) || s.identifies()
	})
}

func isWord(token string) bool { return token != "" && classes[token[0]]&(anyLetter|lead) != 0 }
