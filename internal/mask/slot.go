package mask

import "strings"

// How many messages must differ in one word alone before it is taken for a variable.
const (
	twoVariants  = 2   // where it can be little else
	fewVariants  = 5   // where there is a sign that it is one
	manyVariants = 100 // where there is none: far more than a program has constants that are so alike
)

// A slot is the place of one word in a text.
type slot struct {
	frame
	word string
}

// A frame is the text around a slot.
type frame struct{ before, after string }

// identifies reports whether the word tells one event from another however many
// take its place: it is a code, a constant such as ENOENT or POST, or an error.
func (s slot) identifies() bool {
	if s.word == Placeholder || s.isUnit() {
		return false
	}
	_, seen := run(s.word, 0, 0)
	return seen&digit != 0 || seen&upper != 0 && s.word == strings.ToUpper(s.word) ||
		strings.EqualFold(s.word, "failed") || strings.HasSuffix(s.word, "Error") || strings.HasSuffix(s.word, "Exception") ||
		labelOf(s.before) != noLabel || strings.HasSuffix(s.before, Placeholder+": ") && s.after == "" ||
		strings.HasPrefix(s.after, "=") || takesVerb(s.before)
}

// isVariableIn reports whether the slot's family is evidence enough.
func (s slot) isVariableIn(f family) bool {
	variants := f.size - f.outcomes
	named, surely := s.followsNameLabel()
	hasVariable := strings.Contains(s.before, Placeholder) || strings.Contains(s.word, Placeholder) || strings.Contains(s.after, Placeholder)
	switch {
	case surely, s.isUnit():
		return f.size >= twoVariants
	case named, hasVariable, s.isSetOff():
		return variants >= fewVariants || f.hasVariable
	}
	return variants >= manyVariants
}

// isSetOff reports whether the slot is in quotes or brackets, or is a key's value.
func (s slot) isSetOff() bool {
	if s.before == "" {
		return false
	}
	opener := s.before[len(s.before)-1]
	i := strings.IndexByte(`"'([`, opener)
	return opener == '=' || i >= 0 && s.after != "" && s.after[0] == `"')]`[i]
}

// isUnit reports whether the slot holds a unit that changes with the number before it.
func (s slot) isUnit() bool {
	switch s.word {
	case "B", "bytes", "kB", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB", "ns", "µs", "ms", "s":
		return strings.HasSuffix(s.before, Placeholder+" ")
	}
	return false
}

// followsNameLabel reports whether the slot may hold a name, as in "user ann left",
// and whether it surely does, as in "closed for user ann". In "failed to load user
// settings" it does not.
func (s slot) followsNameLabel() (named, surely bool) {
	var buffer wordBuffer
	earlier, word := lastWord(s.before)
	switch string(buffer.lower(word)) {
	case "user", "username", "account", "customer", "tenant", "host":
		earlier, word = lastWord(earlier)
		return !takesVerb(earlier), word == "for" || word == "by"
	}
	return false, false
}

// takesVerb reports whether the next word says what went wrong, as after "failed to".
func takesVerb(before string) bool {
	var buffer wordBuffer
	earlier, word := lastWord(before)
	if word == "to" {
		_, word = lastWord(earlier)
	} else if word != "not" && !strings.EqualFold(word, "cannot") {
		return false
	}
	switch string(buffer.lower(word)) {
	case "failed", "unable", "not", "cannot":
		return true
	}
	return false
}
