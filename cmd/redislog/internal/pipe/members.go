package pipe

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

const (
	// maxAttrs is more attributes than a stored line has room for, so a line that
	// loses some here is still marked as cut.
	maxAttrs = schema.MaxLineBytes / 4

	maxNesting = 2 // of a field, as in "record.level.name"
)

// isStructured reports whether text is a JSON object, or logfmt that has a time, a
// level or a message. If so, p.members are its members until the next call.
func (p *parser) isStructured(text string) bool {
	p.members = p.members[:0]
	if text = trimLeft(text); at(text, 0) == '{' {
		return p.addObject("", text, 0)
	}
	return p.addPairs(text) == "" && slices.ContainsFunc(p.members, line.Member.IsField)
}

// isRecord is isStructured for a text that must have a message.
func (p *parser) isRecord(text string) bool {
	return p.isStructured(text) && slices.ContainsFunc(p.members, line.Member.IsMessage)
}

func (p *parser) addMember(m line.Member) {
	if n := len(p.members); n < maxAttrs || n < 2*maxAttrs && m.IsField() {
		p.members = append(p.members, m)
	}
}

// addObject adds an object's members. One that holds a field is taken apart, under dotted keys.
func (p *parser) addObject(prefix, object string, depth int) bool {
	return line.EachMember(object, func(m line.Member) {
		m.Key = prefix + m.Key
		if before := len(p.members); m.IsObject() && depth < maxNesting && (line.IsContainer(m.Key) || m.IsField()) {
			if p.addObject(m.Key+".", m.Value, depth+1) && slices.ContainsFunc(p.members[before:], line.Member.IsField) {
				return
			}
			p.members = p.members[:before]
		}
		p.addMember(m)
	})
}

// addPairs adds the key=value pairs that text starts with, and returns what follows them.
func (p *parser) addPairs(text string) (rest string) {
	for text != "" {
		key := text[:span(text, isKey)]
		if key == "" || at(text, len(key)) != '=' {
			break
		}
		value := text[len(key)+1:]
		end := valueLength(value)
		// With a comma, pairs are a sentence's.
		if end < len(value) && (!isBlank(value[end]) || at(value, end-1) == ',') {
			break
		}
		text, value = trimLeft(value[end:]), value[:end]
		m := line.Member{Key: key, Value: value, IsLiteral: line.IsPlainLiteral(value)}
		if isQuoted(value) {
			m.Value = unquote(value)
		}
		p.addMember(m)
	}
	return text
}

func isKey(c byte) bool { return isName(c) || c == '@' || c == '/' || c == '#' || c >= 0x80 }

// valueLength returns the length of a value: up to a blank, unless that is within quotes or brackets.
func valueLength(text string) int {
	switch at(text, 0) {
	case '"', '\'':
		for i := 1; i < len(text); i++ {
			if text[i] == '\\' {
				i++
			} else if text[i] == text[0] {
				return i + 1
			}
		}
		return len(text) // the line was cut
	case '[', '{':
		if n := bracketLength(text); n > 0 && (n == len(text) || isBlank(text[n])) {
			return n
		}
	}
	return span(text, func(c byte) bool { return !isBlank(c) })
}

func isQuoted(s string) bool {
	return len(s) > 1 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0]
}

func unquote(quoted string) string {
	inside := quoted[1 : len(quoted)-1]
	if strings.IndexByte(inside, '\\') < 0 {
		return inside
	}
	if text, err := strconv.Unquote(quoted); err == nil {
		return text
	}
	return strings.ReplaceAll(inside, `\`+quoted[:1], quoted[:1])
}

// fill sets e from the members of a structured line. It reports whether that
// is a wrapper, whose message is another program's line.
func (e *entry) fill(members []line.Member) (isWrapper bool) {
	var isJournal, isRelayed bool
	for i, m := range members {
		switch m.Key {
		case "MESSAGE":
			isJournal = true
			var bytes []byte // the journal's form of a message that has control characters
			if m.IsLiteral && m.Value[0] == '[' && json.Unmarshal([]byte(m.Value), &bytes) == nil {
				members[i] = line.Member{Key: m.Key, Value: string(bytes)}
			} else if m.IsLiteral && m.Value == "null" {
				members[i] = line.Member{Key: m.Key, Value: "(a long message, which journalctl prints only with --all)"}
			}
		case "log", "message", "textPayload":
			isRelayed = isRelayed || !m.IsLiteral
		case "msg":
			isRelayed = false
		}
	}
	e.host = hostOf(members)
	e.Message, e.isHeaded, e.isStructured = "", true, true
	level := e.Level
	e.addAttrs(e.Take(members))
	return isJournal || isRelayed && e.Level == level && (strings.TrimSpace(e.Message) != "" || hasAttr(e.attrs, "stream"))
}

// settle ends the reading of e's first line. It looks for a cause in the attributes,
// makes one line of the message, and gives e a message if it has none.
func (e *entry) settle() {
	for _, a := range e.attrs {
		e.more.noteAttr(a)
	}
	var rest string
	e.Message, rest, _ = strings.Cut(strings.TrimLeft(withLF(withoutColour(e.Message)), "\n"), "\n")
	if rest != "" {
		lines := linesOf(rest)
		if e.more.isTrace = slices.ContainsFunc(lines, isFrame); e.more.isTrace {
			e.more.note(e.Message)
		}
		e.more.add(lines...)
	}
	if e.Message == "" && at(trimLeft(e.text), 0) != '{' {
		e.Message = e.text
		for _, a := range e.attrs {
			if line.IsCauseKey(a.Key) && a.Value.Kind() == slog.KindString {
				e.Message = a.Value.String()
			}
		}
	}
}

// addAttrs adds members as attributes that slog writes with the same values, digit for digit.
func (e *entry) addAttrs(members []line.Member) {
	for _, m := range members {
		if !m.IsLiteral {
			m.Value = withoutColour(m.Value)
		}
		if m.Key == slog.TimeKey || m.Key == slog.LevelKey || m.Key == slog.MessageKey {
			m.Key = "orig_" + m.Key // a JSON parser would let it replace the record's own
		}
		e.attrs = append(e.attrs, slog.Attr{Key: m.Key, Value: valueOf(m)})
	}
}

// valueOf leaves fractions and nested values as they were written, which the handler
// need not look at until it knows that the line will be kept.
func valueOf(m line.Member) slog.Value {
	if m.IsLiteral && (m.Value[0] == '{' || m.Value[0] == '[' || strings.IndexByte(m.Value, '.') >= 0) {
		return slog.AnyValue(json.RawMessage(m.Value))
	}
	return m.SlogValue()
}

// hostOf returns the host that wrote a line. In a line about a request or a
// connection, "host" is the other end.
func hostOf(members []line.Member) (host string) {
	isOtherEnd := false
	for _, m := range members {
		switch m.Key {
		case "hostname", "_HOSTNAME", "HOSTNAME", "host.name", "host.hostname", "MachineName":
			if !m.IsLiteral {
				return m.Value
			}
		case "host", "resource":
			if m.IsObject() {
				line.EachMember(m.Value, func(inner line.Member) {
					if key := m.Key + "." + inner.Key; key == "host.name" || key == "host.hostname" || key == "resource.host.name" {
						host = inner.Value
					}
				})
			} else if m.Key == "host" && !m.IsLiteral {
				host = m.Value
			}
		case "port", "method", "uri", "url", "path", "request":
			isOtherEnd = true
		}
	}
	if isOtherEnd {
		return ""
	}
	return host
}
