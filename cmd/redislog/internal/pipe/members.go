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

// membersOf returns the members of a JSON object, or of logfmt that has a time, a
// level or a message. They are valid until the next call.
func (p *parser) membersOf(text string) ([]line.Member, bool) {
	p.members = p.members[:0]
	if text = trimLeft(text); at(text, 0) == '{' {
		ok := p.addObject("", text, 0)
		return p.members, ok
	}
	if p.addPairs(text) != "" {
		return nil, false
	}
	return p.members, slices.ContainsFunc(p.members, line.Member.IsField)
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
func (p *parser) fill(e *entry, members []line.Member) (isWrapper bool) {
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
	p.addAttrs(e, e.Take(members))
	return isJournal || isRelayed && e.Level == level && (strings.TrimSpace(e.Message) != "" || hasAttr(e.attrs, "stream"))
}

// settle makes one line of e's message, and gives it one if it has none.
func (e *entry) settle() {
	e.Message = withoutColour(e.Message)
	if strings.IndexByte(e.Message, '\n') >= 0 || strings.IndexByte(e.Message, '\r') >= 0 {
		lines := strings.FieldsFunc(e.Message, func(r rune) bool { return r == '\n' || r == '\r' })
		if e.Message = ""; len(lines) > 0 {
			e.Message = lines[0]
			e.more.addAll(e.Message, lines[1:])
		}
	}
	if e.Message == "" && at(trimLeft(e.text), 0) != '{' {
		e.Message = e.text
		for _, a := range e.attrs {
			if (a.Key == "err" || a.Key == "error") && a.Value.Kind() == slog.KindString {
				e.Message = a.Value.String()
			}
		}
	}
}

// addAttrs adds members as attributes that slog writes with the same values, digit for digit.
func (p *parser) addAttrs(e *entry, members []line.Member) {
	for _, m := range members {
		if !m.IsLiteral {
			m.Value = withoutColour(m.Value)
		}
		switch m.Key {
		case slog.TimeKey, slog.LevelKey, slog.MessageKey:
			m.Key = "orig_" + m.Key // a JSON parser would let it replace the record's own
		case "exception", "exc_info", "stack_trace", "stacktrace", "stack", "traceback", "full_message", "@x", "Exception",
			"error.message", "exception.message", "fields.error", "fields.err":
			e.more.offerCause(m)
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

func hasMessage(members []line.Member) bool {
	return slices.ContainsFunc(members, line.Member.IsMessage)
}
