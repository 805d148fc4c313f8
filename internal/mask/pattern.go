package mask

import (
	"hash/maphash"
	"iter"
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
		folded := foldOnce(patterns)
		if len(folded) == 0 {
			break
		}
		for i, p := range patterns {
			if wider, ok := folded[p]; ok {
				patterns[i] = wider
			}
		}
	}
	return patterns
}

// A frame identifies the text around a slot, by a hash.
type frame uint64

// A family is the texts that differ only in one slot.
type family struct {
	size        int
	outcomes    int  // how many have a word like "started" there, which is seldom a name
	hasVariable bool // one of them has <*> there
}

// foldOnce maps each text that joins a family to the pattern of its largest.
func foldOnce(texts []string) map[string]string {
	distinct := make(map[string]bool)
	for _, text := range texts {
		distinct[text] = true
	}
	if len(distinct) < 2 {
		return nil
	}
	families := make(map[frame]family, 4*len(distinct))
	for text := range distinct {
		for f, s := range slotsOf(text) {
			known := families[f]
			known.size++
			known.hasVariable = known.hasVariable || s.word == Placeholder
			if strings.HasSuffix(s.word, "ed") {
				known.outcomes++
			}
			families[f] = known
		}
	}
	folded := make(map[string]string)
	for text := range distinct {
		best, largest := slot{}, 1
		for f, s := range slotsOf(text) {
			if kin := families[f]; kin.size > largest && s.word != Placeholder && s.isVariableIn(kin) {
				best, largest = s, kin.size
			}
		}
		if largest > 1 {
			folded[text] = best.before + Placeholder + best.after
		}
	}
	return folded
}

var seed = maphash.MakeSeed()

// slotsOf yields the words of text that might be variables, and the empty values
// of "()" and "key=". A text with too few words has none.
func slotsOf(text string) iter.Seq2[frame, slot] {
	return func(yield func(frame, slot) bool) {
		words := 0
		for s := range tokensOf(text) {
			if isWord(s.word) {
				if words++; words > leastWords {
					break
				}
			}
		}
		for s := range tokensOf(text) {
			if words < leastWords || words == leastWords && isWord(s.word) || s.identifies() {
				continue
			}
			if !yield(frame(31*maphash.String(seed, s.before)+maphash.String(seed, s.after)), s) {
				return
			}
		}
	}
}

func tokensOf(text string) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for start, slots := 0, 0; start <= len(text) && slots < maxSlots; start++ {
			end := start
			for end < len(text) && (classes[text[end]]&tokenSeparators == 0 || text[end] == '<' || text[end] == '>') {
				end++
			}
			word := strings.TrimRight(text[start:end], ".:!?")
			s := slot{text[:start], word, text[start+len(word):]}
			if word != "" || s.isSetOff() {
				if slots++; !yield(s) {
					return
				}
			}
			start = end
		}
	}
}

func isWord(token string) bool { return token != "" && classes[token[0]]&(anyLetter|lead) != 0 }
