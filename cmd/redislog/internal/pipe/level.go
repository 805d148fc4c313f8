package pipe

import (
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/redislog/redislog/internal/line"
)

// findLevel returns the name of a level that is all or a part of a header's field, as in
// "app.ERROR:" or "[core:error]", and where it is. The end is zero if there is none.
func findLevel(field string, isBracketed bool) (level slog.Level, start, end int) {
	for ; start < len(field); start = end + 1 {
		end = start + span(field[start:], isLetter)
		name := field[start:end]
		if name == "" {
			continue
		}
		before, after := at(field, start-1), at(field, end)
		var opens, closes string // what may be beside the name
		switch isCapitals := all(name, isUpper); {
		case len(name) == 1 && isBracketed:
			opens, closes = "\x00", "\x00 "
		case len(name) == 1:
			opens, closes = "\x00", "\x00:!/"
		case isCapitals && isBracketed:
			opens, closes = "\x00:./ ", "\x00:/ "
		case isCapitals:
			opens, closes = "\x00:.,;*=-)", "\x00:!,;*[+-"
		case isBracketed:
			opens, closes = "\x00:", "\x00:"
		default:
			opens, closes = "\x00.=[", "\x00:[]"
		}
		if strings.IndexByte(opens, before) < 0 || strings.IndexByte(closes, after) < 0 || before == '=' && start > 1 && !line.IsField(field[:start-1]) {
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
	name, after := h.rest[start:end], h.rest[end:]
	rest, isDivided := cutDivider(after)
	isSentence := slices.Contains(smallWords, rest[:span(rest, isLetter)])
	isCapitals := len(name) > 1 && isUpper(name[1])
	isMarked := isDivided || at(after, 0) == '!' || at(after, 0) == '[' || strings.HasPrefix(after, "  ") || at(h.rest, start-1) == '=' ||
		strings.HasPrefix(rest, "error:")
	isFirst := len(h.fields) == 0 && h.words == 0

	switch {
	case at(h.rest, start-1) == '.':
		return h.isTimed && (isMarked || slices.Contains(facilities, strings.TrimRight(h.rest[:start-1], "01234567")))
	case at(h.rest, start-1) == '-':
		return strings.HasPrefix(after, " **") // GLib's
	case at(h.rest, start-1) == '[':
		return !strings.ContainsFunc(h.rest[:start], unicode.IsLetter) && h.words == 0
	case start > 0 && !h.isTimed && !isFirst:
		return false
	case len(name) == 1 && h.isTimed:
		return h.words == 0 && (isMarked || !h.isProse && !isSentence)
	case len(name) == 1:
		return isFirst && (isMarked && at(after, 1) == ' ' || at(after, 0) == '/' && strings.Contains(after, "): ") ||
			hasAnyPrefix(after, " [", " (") && isDigit(at(after, 2)))
	case h.words > 0:
		// Either it ends a phrase, or the word before it is a logger or a program.
		previous := h.fields[len(h.fields)-1]
		if isProgram := strings.HasSuffix(previous, ":"); rest == "" || !isCapitals {
			return rest != "" && isMarked && (isProgram || h.isDivided || at(after, 0) == '\t')
		}
		return isMarked || h.isTimed && !h.isProse && !isSentence && !slices.Contains(smallWords, strings.ToLower(previous))
	case isCapitals:
		return isMarked || h.isTimed || isFirst || !isSentence && !all(h.fields[0], isDigit)
	case isMarked:
		return true
	case h.isTimed:
		return !h.isProse && isCommonLevel(name) && (isLower(name[0]) || !isLower(at(rest, 0)))
	}
	return isCommonLevel(name) && isLower(name[0]) && (isFirst && !isLower(at(rest, 0)) && rest != "" || len(h.fields) == 1 && h.fields[0] == "npm")
}

// smallWords show that the word beside them is in a sentence.
var smallWords = strings.Fields("an at by for found from got has in is level no of on the to was were while with")

// facilities are syslog's, as in "daemon.err".
var facilities = strings.Fields("auth authpriv cron daemon kern local mail syslog user")

func isCommonLevel(name string) bool {
	return slices.ContainsFunc([]string{"verbose", "debug", "info", "warn", "warning", "error", "fatal"}, func(common string) bool { return strings.EqualFold(name, common) })
}

// readLevel moves past the level at h.rest[start:end].
func (h *headerScan) readLevel(level slog.Level, start, end int) {
	if at(h.rest, start-1) != '=' {
		h.addField(strings.TrimRight(h.rest[:start], ".:,;*-#["))
	}
	rest := strings.TrimLeft(h.rest[end:], "!*/]")
	switch name := rest[min(1, len(rest)):]; {
	case hasAnyPrefix(rest, " error:", " ERROR:") && level == criticalLevel:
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
