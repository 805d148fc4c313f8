package pipe

import (
	"cmp"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/line"
)

// A wrapper is what the programs that carried a line say of it.
type wrapper struct {
	source
	time      time.Time
	level     slog.Level
	attrs     []slog.Attr
	isPartial bool // the rest of the line is still to come
	isStamped bool // a time alone was taken off, so the rest may be the rest of a header
	depth     int  // how many wrappers have been taken off
}

// cutCRI takes off a container runtime's "TIME STREAM F ", where P for F marks a part of a line.
func (w *wrapper) cutCRI(text string) (inner string, ok bool) {
	stamp, rest, _ := strings.Cut(text, " ")
	if !hasAnyPrefix(rest, "stdout F", "stderr F", "stdout P", "stderr P") {
		return "", false
	}
	t, ok := line.ParseTime(stamp)
	if ok {
		w.time, w.stream, w.isPartial = t, w.stream+rest[:len("stdout")], rest[len("stdout ")] == 'P'
	}
	return strings.TrimPrefix(rest[len("stdout F"):], " "), ok
}

// cut takes one wrapper off the start of text.
func (w *wrapper) cut(text string) (inner string, ok bool) {
	switch at(text, 0) {
	case '{', ' ', '\t':
		return "", false
	case '<', '%':
		return w.cutSyslog(text)
	case '[': // kubectl's "[pod/NAME/CONTAINER] "
		if rest, ok := strings.CutPrefix(text, "[pod/"); ok {
			names, inner, ok := strings.Cut(rest, "]")
			w.origin, w.stream, _ = strings.Cut(names, "/")
			return strings.TrimPrefix(inner, " "), ok
		}
		return "", false
	}
	if name := text[:span(text, isName)]; isLower(at(name, 0)) { // Compose's "NAME  | "
		inner, ok := strings.CutPrefix(trimLeft(text[len(name):]), "|")
		if ok && text[len(name)] == ' ' && (inner == "" || inner[0] == ' ') && !isLevel(name) && w.origin == "" {
			w.origin = name
			return strings.TrimPrefix(inner, " "), true
		}
	}
	isRFC3339 := at(text, len(time.DateOnly)) == 'T'
	isBSD := isUpper(at(text, 0)) && at(text, len("Jan _2 15")) == ':'
	if !isRFC3339 && !isBSD {
		return "", false
	}
	t, rest, ok := line.CutTime(text)
	if !ok || t.IsZero() || at(rest, 0) != ' ' && rest != "" {
		return "", false
	}
	stamp, rest := text[:len(text)-len(rest)], strings.TrimPrefix(rest, " ")
	if inner, ok := w.cutHostAndTag(rest, isBSD); ok {
		w.time = t
		return inner, true
	}
	// This is the --timestamps of docker and kubectl, which always has nine digits.
	if isRFC3339 && len(stamp) > len(time.DateTime) && span(stamp[len(time.DateTime)+1:], isDigit) == 9 && w.time.IsZero() {
		w.time, w.isStamped = t, true
		return rest, true
	}
	return "", false
}

// cutSyslog takes off "<PRI>" or librdkafka's "%PRI|", and the header of RFC 5424 if one follows.
func (w *wrapper) cutSyslog(text string) (inner string, ok bool) {
	const maxPriority = 191
	digits := text[1 : 1+span(text[1:], isDigit)]
	end := 1 + len(digits)
	priority, err := strconv.ParseUint(digits, 10, 8)
	if marks := text[:1] + string(at(text, end)); marks != "<>" && marks != "%|" || err != nil || priority > maxPriority {
		return "", false
	}
	w.level, inner = line.SyslogLevel(uint8(priority)), text[end+1:]

	var fields [6]string // version, time, host, application, process and kind of message
	rest := inner
	for i := range fields {
		if fields[i], rest, _ = strings.Cut(rest, " "); fields[i] == "-" {
			fields[i] = ""
		}
	}
	t, isTime := line.ParseTime(fields[1])
	if fields[0] != "1" || !isTime && fields[1] != "" || !hasAnyPrefix(rest, "-", "[") {
		return strings.TrimPrefix(inner, " "), true
	}
	w.time, w.origin, w.stream = t, fields[2], fields[3]+fields[4]
	w.addAttr("tag", fields[3])
	end = structuredDataEnd(rest)
	w.addAttr("data", rest[:end])
	// One space ends the header, and rsyslog leaves another at the start of a message.
	return strings.TrimPrefix(strings.TrimPrefix(rest[max(end, 1):], " "), " "), true
}

// structuredDataEnd returns the length of RFC 5424's [id key="value"] elements that text starts with.
func structuredDataEnd(text string) (end int) {
	for quoted := false; at(text, end) == '['; end++ {
		for ; end < len(text)-1 && (quoted || text[end] != ']'); end++ {
			if text[end] == '\\' {
				end++
			} else if text[end] == '"' {
				quoted = !quoted
			}
		}
	}
	return min(end, len(text))
}

// cutHostAndTag takes off the "host tag[pid]: " that follows the time in RFC 3164 and in syslog's files.
func (w *wrapper) cutHostAndTag(text string, isBSD bool) (inner string, ok bool) {
	host, rest, _ := strings.Cut(text, " ")
	tag, inner, _ := strings.Cut(rest, " ")
	if strings.HasSuffix(host, ":") {
		host, tag, inner = "", host, rest
	}
	tag, ok = strings.CutSuffix(tag, ":")
	program, _, hasPID := strings.Cut(tag, "[")
	if !ok || program == "" || host != "" && !all(host, isName) || isLevel(host) || isLevel(program[strings.LastIndexByte(program, '.')+1:]) {
		return "", false
	}
	// An ordinary header can look the same, as in "TIME connection failed: refused".
	if isWord := span(host, isLetter) == len(host); !isBSD && !hasPID && isWord && program != "kernel" {
		return "", false
	}
	w.origin, w.stream = cmp.Or(host, w.origin), tag
	w.addAttr("tag", tag)
	return inner, true
}

func (w *wrapper) addAttr(key, value string) {
	if value != "" {
		w.attrs = append(slices.Clip(w.attrs), slog.String(key, value))
	}
}

// open makes w the wrapper that e, a JSON object, turned out to be.
func (w *wrapper) open(e *entry) {
	w.time, w.origin, w.attrs, w.isStamped = e.Time, cmp.Or(w.origin, e.host), e.attrs, false
	if e.Level != noLevel {
		w.level = e.Level
	}
	// Docker marks a part of a line by leaving off the line feed, which says nothing in any other object.
	isDocker := strings.HasPrefix(trimLeft(e.text), `{"log":`) && hasAttr(e.attrs, "stream")
	for _, a := range e.attrs {
		switch a.Key {
		case "stream", "_PID":
			w.stream += a.Value.String()
		case "attrs":
		default:
			isDocker = false
		}
	}
	w.isPartial = isDocker && !strings.HasSuffix(e.Message, "\n")
}

func isLevel(name string) bool {
	_, ok := line.ParseLevel(name)
	return ok
}
