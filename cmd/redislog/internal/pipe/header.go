package pipe

import (
	"cmp"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/line"
)

// A header's limits keep the search for one short.
const (
	maxFields     = 16
	maxFieldBytes = 400
	maxLabelBytes = 100
)

// readText sets e from a line that is not structured: a header, a message, and perhaps attributes.
func (p *parser) readText(e *entry, isStamped bool) {
	h := headerScan{header: header{rest: e.text, level: noLevel, isTimed: isStamped, fields: p.fields[:0]}}
	h.scan()
	p.fields = h.fields
	found := h.found
	// A structured line needs no time or level before it, as long as what is there is not all prose.
	if at(h.rest, 0) == '{' && len(h.fields) > h.words && h.level == noLevel {
		if p.isRecord(h.rest) {
			found = h.header
		}
	}
	if found.rest == "" {
		if e.Message, e.Level = e.text, h.level; h.rest != "" || h.level == noLevel { // not a lone "ERROR:"
			e.Level = levelOfLabel(e.text)
		}
		return
	}
	e.Message, e.Level, e.isHeaded = found.rest, found.level, found.isTimed && !isStamped
	if !found.time.IsZero() {
		e.Time = found.time
	}
	if len(found.fields) > 0 {
		e.attrs = append(e.attrs, slog.String("header", strings.Join(found.fields, " ")))
	}
	if p.isRecord(e.Message) {
		e.fill(p.members)
	} else if e.Level != noLevel {
		p.cutAttrs(e)
	} else {
		e.Level = levelOfLabel(e.Message)
	}
}

// cutAttrs takes a JSON object, or key=value pairs, off the end of e's message.
func (p *parser) cutAttrs(e *entry) {
	text, start := e.Message, 0
	if text[0] == '"' {
		start = valueLength(text)
	}
	for tries := 0; tries < maxFields && start < len(text); tries++ {
		p.members = p.members[:0]
		i := start + span(text[start:], func(c byte) bool { return c != '=' && c != '{' })
		if i == len(text) {
			break
		}
		end, isTail := strings.LastIndexAny(text[:i], " \t")+1, false
		if start = i + 1; text[i] == '{' {
			isTail = end == i && p.addObject("", strings.TrimSuffix(text[i:], " []"), maxNesting)
		} else {
			rest := p.addPairs(text[end:])
			start, isTail = max(start, len(text)-len(rest)), rest == ""
		}
		if !isTail {
			continue
		}
		if message := strings.TrimRight(text[:end], " \t"); message != "" && !strings.HasSuffix(message, ",") {
			e.Message = cmp.Or(strings.TrimSuffix(message, ":"), message)
			e.addAttrs(p.members)
		}
		break
	}
	if e.Message[0] == '"' && isQuoted(e.Message) && valueLength(e.Message) == len(e.Message) {
		e.Message = unquote(e.Message)
	}
}

// A header is what leads a message: a time, a level, and fields such as a process, a
// thread, a logger and a position in the source, in any order.
type header struct {
	time    time.Time
	isTimed bool // also if the time is not of a known day
	level   slog.Level
	fields  []string // all but the time and the level
	rest    string   // what follows it
}

// A headerScan reads a line until it turns into prose. The header is found only up to
// where something closes a field: a time, a level, a bracket, a colon or a divider.
type headerScan struct {
	header        // as far as it has been read
	found  header // as it was when it was last closed

	words     int  // of prose, since the header was last closed
	isDivided bool // a divider came just before
	isGoTime  bool // the time is spelled as Go's package log spells it
}

func (h *headerScan) scan() {
	h.rest = strings.TrimPrefix(trimLeft(h.rest), "- ")
	if at(h.rest, 0) >= utf8.RuneSelf { // an emoji, or the edge of a box
		h.rest = trimLeft(strings.TrimLeftFunc(h.rest, func(r rune) bool { return unicode.In(r, unicode.So, unicode.Mn) }))
	}
	h.readGlog()
	for range maxFields {
		if h.rest == "" || h.words > 1 || !h.readTime() && !h.readBrackets() && !h.readFacility() && !h.readWord() {
			return
		}
	}
}

// advance moves to rest, past any divider, and closes the header there if it may end there.
func (h *headerScan) advance(rest string, closes bool) {
	h.rest, h.isDivided = cutDivider(rest)
	if closes && (h.isTimed || h.level != noLevel) {
		// A number alone is the value of the field before it, as in "INFO pool.size: 0".
		if h.words = 0; h.rest != "" && (h.found.rest == "" || h.level != h.found.level || !all(h.rest, isNumeric)) {
			h.found = h.header
		}
	}
}

// cutDivider takes off blanks, with any punctuation that stands alone among them.
func cutDivider(text string) (rest string, isDivider bool) {
	for rest = text; ; {
		n := span(rest, func(c byte) bool { return c == '-' || c == ':' || c == '>' || c == ',' || c == ';' })
		switch c := at(rest, 0); {
		case c == ' ':
			rest = rest[1:]
		case c == '\t' || c == '|':
			rest, isDivider = rest[1:], true
		case n > 0 && (n == len(rest) || isBlank(rest[n]) || len(rest) == len(text)):
			rest, isDivider = rest[n:], true
		default:
			return rest, isDivider
		}
	}
}

// readGlog reads a level's letter that has the time attached, as in "E0104 14:44:33.200000".
func (h *headerScan) readGlog() {
	if !isUpper(at(h.rest, 0)) || !isDigit(at(h.rest, 1)) {
		return
	}
	level, ok := line.LetterLevel(h.rest[:1])
	if _, _, isTimed := line.CutTime(h.rest[1:]); ok && isTimed {
		h.level, h.rest = level, h.rest[1:]
	}
}

// readTime reads a time. It reports false if something else comes next.
func (h *headerScan) readTime() bool {
	text := h.rest
	if h.level == noLevel && !h.time.IsZero() { // a relay's time may be before the writer's
		_, rest, ok := line.CutTime(text)
		if ok {
			h.addField(text[:len(text)-len(rest)])
			h.words = 0
			h.advance(rest, false)
		}
		return ok
	}
	rest, ok := h.cutTime(text)
	if !ok {
		return false
	}
	h.isGoTime = at(text, len("2006")) == '/'
	if h.words == 1 && len(h.fields) > 0 && all(h.fields[0], isUpper) && h.level == noLevel {
		h.words = 0 // that was a tag
	}
	// After a word, a time is more often what the message speaks of.
	h.advance(rest, h.words == 0 && (len(h.fields) <= 1 || h.level != noLevel) || h.isGoTime && h.level == noLevel)
	// Redis marks its levels, after a process ID and a role.
	if i := strings.IndexByte(".-*#", at(h.rest, 0)); i >= 0 && at(h.rest, 1) == ' ' && len(h.fields) == 1 && at(h.fields[0], len(h.fields[0])-2) == ':' {
		h.level = [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}[i]
		h.advance(h.rest[1:], true)
	}
	return true
}

// cutTime takes the header's time off text.
func (h *headerScan) cutTime(text string) (rest string, ok bool) {
	if h.isTimed && !h.time.IsZero() {
		return text, false
	}
	t, rest, ok := line.CutTime(text)
	if n := span(text, isDigit); !ok && n >= len("1000000000") && text[0] == '1' && len(h.fields) <= 1 && h.level == noLevel {
		hasFraction := at(text, n) == '.' && isDigit(at(text, n+1))
		if hasFraction {
			n += 1 + span(text[n+1:], isDigit)
		}
		// A whole number can be told from an ID only if it is about now.
		t, ok = line.ParseTime(text[:n])
		rest, ok = text[n:], ok && (hasFraction || time.Since(t).Abs() < 365*24*time.Hour)
	}
	if !ok {
		return text, false
	}
	if h.time, h.isTimed = t, true; t.IsZero() {
		h.fields = append(h.fields, text[:len(text)-len(rest)])
	}
	return rest, true
}

// readBrackets reads what is in brackets: a time, a level, or else one field.
func (h *headerScan) readBrackets() bool {
	n := bracketLength(h.rest)
	if n == 0 || h.rest[1] == '"' || isLetter(at(h.rest, n)) && n == len("[x]") {
		return false
	}
	inside, rest := strings.TrimSpace(h.rest[1:n-1]), h.rest[n:]
	before := h.header
	closes := h.words == 0 && !isLetter(at(rest, 0))
	for range 2 { // a time and a level, in either order
		if after, ok := h.cutTime(inside); ok {
			inside, _ = cutDivider(after)
		}
		if level, start, end := h.findLevel(inside, true); end > 0 && (rest != "" || h.words == 0) {
			h.level = level
			h.addField(strings.TrimRight(inside[:start], " :/|."))
			inside = strings.TrimLeft(inside[end:], " :/|")
		}
	}
	if h.level == before.level && h.isTimed == before.isTimed && h.time.Equal(before.time) {
		inside = h.rest[:n]
	} else {
		closes = true
	}
	h.addField(inside)
	h.advance(rest, closes)
	return true
}

// bracketLength returns the length of the brackets that text starts with, or zero.
func bracketLength(text string) int {
	kind := strings.IndexByte("[(<{", at(text, 0))
	if kind < 0 {
		return 0
	}
	for i, depth := 0, 0; i < min(len(text), maxFieldBytes); i++ {
		if text[i] == text[0] {
			depth++
		} else if text[i] == "])>}"[kind] {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

func (h *headerScan) addField(field string) {
	if field != "" {
		h.fields = append(h.fields, field)
	}
}

// readWord reads a level, a field or a word of prose, and reports whether the header may go on.
func (h *headerScan) readWord() bool {
	word := h.rest[:wordLength(h.rest)]
	if word == "" || len(word) > maxFieldBytes || hasAnyPrefix(word, `"`, `{`, `["`) {
		return false
	}
	if level, start, end := h.findLevel(word, false); end > 0 && h.isLevelHere(start, end) {
		h.readLevel(level, start, end)
		return true
	}
	if level := levelOfException(h.rest); level != noLevel {
		if h.level == noLevel && h.words == 0 {
			h.level = level
			h.advance(h.rest, true)
		}
		return false
	}

	rest := h.rest[len(word):]
	name, hasColon := strings.CutSuffix(word, ":")
	after, isDivided := cutDivider(rest)
	closes := isDivided && at(after, 0) != '{'
	switch {
	case !all(name, isProse):
		closes = h.words == 0 && (closes || hasColon && isPlace(name) || isPosition(name) || h.level != noLevel && isClass(name))
	case (word == "in" || word == "on") && h.level != noLevel && h.words == 0 && strings.HasSuffix(after[:wordLength(after)], ":"):
		// "ERROR in app: "
		word = h.rest[:len(h.rest)-len(after)+wordLength(after)]
		rest, closes = h.rest[len(word):], true
	case closes && h.words == 0 && (h.isDivided || len(h.fields) > 0):
		// A word between dividers is a logger, as in "TIME - shop - ERROR".
	case h.level == noLevel && h.words == 0 && h.isColumn(word, rest):
	default:
		h.words++
		closes = false
	}
	if h.level != noLevel && strings.IndexByte(word, '=') >= 0 && !hasColon {
		return false
	}
	h.fields = append(h.fields, word)
	h.advance(rest, closes)
	return true
}

// wordLength returns the length of text up to a blank or a bar, unless that is within braces.
func wordLength(text string) int {
	n := span(text, func(c byte) bool { return c > ' ' && c != '|' && c != '{' })
	if at(text, n) == '{' && n > 0 {
		n += bracketLength(text[n:])
	}
	return n + span(text[n:], func(c byte) bool { return c > ' ' && c != '|' })
}

// isColumn reports whether a word is set out as a field, by padding or by capitals.
func (h *headerScan) isColumn(word, rest string) bool {
	if !h.isTimed && len(h.fields) < 2 {
		return word == "npm" || word == "PHP" // these put their name before the level
	}
	return strings.HasPrefix(rest, "   ") || all(word, isUpper) && !isSmallWord(word)
}

// isPlace reports whether a name is a logger's or a process's, and not a code such as "ORA-00942".
func isPlace(name string) bool {
	return all(name, isDigit) || strings.ContainsAny(name, ".:#[/{") && !strings.Contains(name, "'")
}

// isClass reports whether name is such as "org.shop.Pay" or "o.s.Pay.charge".
func isClass(name string) bool {
	capital := span(name, func(c byte) bool { return isLower(c) || isDigit(c) || c == '.' })
	return isUpper(at(name, capital)) && at(name, capital-1) == '.' && strings.Count(name[:capital], ".") > 1 && all(name, isName)
}

func isProse(c byte) bool   { return isLetter(c) || c == '\'' || c == ',' || c >= utf8.RuneSelf }
func isNumeric(c byte) bool { return isDigit(c) || c == ' ' || c == '.' }

// isPosition reports whether word is such as "main.go:12", "sync.go:88]" or nginx's "*7".
func isPosition(word string) bool {
	if hasAnyPrefix(word, "*", "#") {
		return all(word[1:], isDigit)
	}
	file, number, _ := strings.Cut(strings.TrimSuffix(word, "]"), ":")
	return all(number, isDigit) && slices.Contains(sourceFiles, path.Ext(file))
}

// sourceFiles tell a position from a host and its port.
var sourceFiles = strings.Fields(".c .cc .clj .cpp .cs .cxx .dart .erl .ex .go .h .hpp .java .js .kt .lua .m .php .pl .py .rb .rs .scala .sh .swift .ts")
