package pipe

import (
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
)

// findLevel returns the name of a level that is all or a part of a header's field, as in
// "app.ERROR:" or "[core:error]", and where it is. The end is zero if there is none, or one is known.
func (h *headerScan) findLevel(field string, isBracketed bool) (level slog.Level, start, end int) {
	for ; h.level == noLevel && start < len(field); start = end + 1 {
		end = start + span(field[start:], isLetter)
		name := field[start:end]
		if name == "" {
			continue
		}
		before, after := at(field, start-1), at(field, end)
		var opens, closes string // what may be beside the name; \x00 is the field's edge
		switch isCapitals := all(name, isUpper); {
		case len(name) == 1 && isBracketed:
			opens, closes = "\x00", "\x00 "
		case len(name) == 1:
			opens, closes = "\x00", "\x00:!/"
		case isCapitals && isBracketed:
			opens, closes = "\x00:./| ", "\x00:/| "
		case isCapitals:
			opens, closes = "\x00:.,;*=-)[", "\x00:!,;*[]+-"
		case isBracketed:
			opens, closes = "\x00:", "\x00:"
		default:
			opens, closes = "\x00.=[", "\x00:[]"
		}
		if strings.IndexByte(opens, before) < 0 || strings.IndexByte(closes, after) < 0 || before == '=' && start > 1 && !(line.Member{Key: field[:start-1]}).IsField() {
			continue
		}
		if after == '+' || after == '-' { // slog's "INFO+2"
			if end = len(field); end-start-len(name) > len("+9") {
				break
			}
		}
		if level, ok := levelNamed(field[start:end], isBracketed || after == ':'); ok {
			return level, start, end
		}
	}
	return 0, 0, 0
}

// levelNamed also knows names that are too common as words to count unless they are marked.
func levelNamed(name string, isMarked bool) (slog.Level, bool) {
	switch name {
	case "LOG", "Note", "System", "CONFIG":
		return slog.LevelInfo, isMarked
	case "fail":
		return slog.LevelError, isMarked
	}
	if len(name) == 1 {
		return line.LetterLevel(name)
	}
	return line.ParseLevel(name)
}

// isLevelHere reports whether the level's name at h.rest[start:end] is meant as one, and
// is not a word of the message. The more prose is before it, the more it must stand out.
func (h *headerScan) isLevelHere(start, end int) bool {
	before, name, after := h.rest[:start], h.rest[start:end], h.rest[end:]
	rest, isDivided := cutDivider(after)
	isFirst := len(h.fields) == 0
	isCapitals := isUpper(at(name, 1))
	isMarked := isDivided || hasAnyPrefix(after, "!", "[", "  ", " error:") || strings.HasSuffix(before, "=")
	isSentence := !isMarked && isSmallWord(rest[:span(rest, isLetter)])
	// A program that logs through Go's package log is far more likely to begin a sentence with the word.
	isExpected := h.isTimed && !h.isGoTime && !isSentence

	switch joint := at(before, start-1); {
	case isTally(after):
		return false
	case joint == '.': // "app.ERROR:"
		return h.isTimed && isMarked
	case joint == '-': // "Gtk-CRITICAL **:"
		return strings.HasPrefix(after, " **")
	case joint == '[': // "##[error]", "util.py[WARNING]:"
		return h.words == 0 && (isCapitals && h.isTimed || !strings.ContainsFunc(before, unicode.IsLetter))
	case start > 0 && !h.isTimed && !isFirst:
		return false

	case len(name) == 1 && h.isTimed:
		return h.words == 0 && (isMarked || isExpected)
	case len(name) == 1: // "E: ", "E/Tag( 12): ", "E [04/Mar"
		return isFirst && (isMarked && at(after, 1) == ' ' || at(after, 0) == '/' && strings.Contains(after, "): ") ||
			hasAnyPrefix(after, " [", " (") && isDigit(at(after, 2)))

	case h.words > 0 && rest == "":
		return false
	case h.words > 0 && isCapitals: // "TIME shop ERROR", but not "TIME no ERROR"
		return isMarked || isExpected && !isSmallWord(h.fields[len(h.fields)-1])
	case h.words > 0: // "sh: error:", but not "connection error:"
		return isMarked && (strings.HasSuffix(h.fields[len(h.fields)-1], ":") || h.isDivided || at(after, 0) == '\t')

	case isMarked || isCapitals && (isFirst || h.isTimed):
		return true
	case isCapitals: // "pid=12 ERROR", but not "10 ERROR lines"
		return !isSentence && (len(h.fields) > 1 || !all(h.fields[0], isDigit))
	case !slices.Contains(commonLevels, strings.ToLower(name)):
		return false
	case h.isTimed: // "TIME error declined", "TIME Error Declined", but not "TIME Error count"
		return isExpected && (isLower(name[0]) || !isLower(at(rest, 0)))
	}
	// "error Command failed", "a.ts(3,5): error TS2322", "npm error code"
	isStart := isFirst || strings.HasSuffix(h.fields[len(h.fields)-1], ":")
	return isLower(name[0]) && (isStart && isUpper(at(rest, 0)) || !isFirst && h.fields[0] == "npm")
}

var (
	commonLevels = strings.Fields("verbose debug info warn warning error fatal")
	facilities   = strings.Fields("auth authpriv cron daemon kern local mail syslog user")
)

// isTally reports whether a level's name heads a count, as in "Critical: 0 High: 2". The
// number of an error, as in "Error: 18456, Severity: 14", is longer.
func isTally(after string) bool {
	count, ok := strings.CutPrefix(after, ": ")
	digits := span(count, isDigit)
	if !ok || digits == 0 || digits > 3 {
		return false
	}
	next := strings.TrimLeft(count[digits:], " ,;|")
	label := span(next, isLetter)
	return count == "0" || label > 0 && strings.HasPrefix(next[label:], ": ") && isDigit(at(next, label+len(": ")))
}

// levelOfLabel returns the level of a message whose label, the few words before its first colon
// and blank, is about trouble: "Java VM warning: ", "Error opening a.db: ". Or else it returns noLevel.
func levelOfLabel(text string) slog.Level {
	label, rest, ok := strings.Cut(text[:min(len(text), maxLabelBytes)], ": ")
	if !ok || all(rest[:wordLength(rest)], isNumeric) {
		return noLevel
	}
	if hasAnyPrefix(label, "Error ", "error ") && strings.Count(label, " ") > 1 {
		return slog.LevelError
	}
	last := strings.LastIndexAny(label, " =") + 1
	level, ok := line.ParseLevel(label[last:])
	if !ok || level < slog.LevelWarn {
		return noLevel
	}
	hasAcronym := false // or a number, which a sentence such as "Last error: " lacks
	for word := range strings.FieldsSeq(label[:last]) {
		if isLower(word[0]) {
			return noLevel
		}
		hasAcronym = hasAcronym || len(word) > 1 && !strings.ContainsFunc(word, unicode.IsLower)
	}
	if !hasAcronym {
		return noLevel
	}
	return level
}

// readFacility reads syslog's "daemon.err" or the kernel's "kern  :err   :".
func (h *headerScan) readFacility() bool {
	facility := h.rest[:span(h.rest, isLower)]
	if h.level != noLevel || !slices.Contains(facilities, facility) {
		return false
	}
	name := strings.TrimLeft(h.rest[len(facility):], " 01234567")
	if !hasAnyPrefix(name, ".", ":") {
		return false
	}
	end := 1 + span(name[1:], isLower)
	level, ok := line.ParseLevel(name[1:end])
	if ok = ok && (h.isTimed || name[0] == ':') && hasAnyPrefix(name[end:], " ", ":"); ok {
		h.level = level
		h.addField(facility)
		h.advance(name[end:], true)
	}
	return ok
}

// isSmallWord reports whether word shows that the one beside it is in a sentence.
func isSmallWord(word string) bool {
	if len(word) > len("while") {
		return false
	}
	switch strings.ToLower(word) {
	case "an", "at", "by", "for", "found", "from", "got", "has", "in", "is", "level", "no", "of", "on", "the", "to", "was", "were", "while", "with":
		return true
	}
	return false
}

// readLevel moves past the level at h.rest[start:end].
func (h *headerScan) readLevel(level slog.Level, start, end int) {
	if at(h.rest, start-1) != '=' {
		h.addField(strings.TrimRight(h.rest[:start], ".:,;*-#["))
	}
	rest := strings.TrimLeft(h.rest[end:], "!*/]")
	switch name := rest[min(1, len(rest)):]; {
	case hasAnyPrefix(rest, " error:", " ERROR:") && level == redislog.LevelCritical:
		rest = rest[len(" error"):]
	case strings.HasPrefix(rest, " **:"):
		rest = rest[len(" **"):]
	case at(rest, 0) == ':': // Python's "LEVEL:logger:message"
		if name = name[:span(name, isName)]; name != "" && at(rest, 1+len(name)) == ':' && !hasAnyPrefix(rest[1+len(name):], ": ", ":/") {
			h.addField(name)
			rest = rest[1+len(name):]
		}
	}
	h.level = level
	h.advance(rest, true)
}

// levelOfException returns the level of a text that starts with the name of an exception
// or of a kind of warning, as "java.io.IOException: closed" does, or else noLevel.
func levelOfException(text string) slog.Level {
	name := text[:span(text, func(c byte) bool { return isName(c) || c == '$' })]
	if rest := text[len(name):]; len(name) <= len("Error") || rest != "" && !hasAnyPrefix(rest, ": ", " [", " (0x") && rest != ":" {
		return noLevel
	}
	switch {
	case strings.HasSuffix(name, "Error"), strings.HasSuffix(name, "Exception"), strings.HasSuffix(name, "Throwable"), name == "ExceptionGroup":
		return slog.LevelError
	case strings.HasSuffix(name, "Warning") && name != "Warning":
		return slog.LevelWarn
	}
	return noLevel
}
