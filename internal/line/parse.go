package line

import (
	"encoding/json"
	"log/slog"
	"strings"
	"time"
)

// maxDepth is how deeply objects are flattened. A deeper one stays a Literal.
const maxDepth = 16

// A Parsed is what a line says.
type Parsed struct {
	Time    time.Time // zero if it does not say
	Level   slog.Level
	Message string
	Attrs   []slog.Attr // in order, with dotted keys; each a string or a Literal
}

// A Literal is a JSON value other than a string, exactly as it was written.
type Literal string

// MarshalJSON returns l unchanged.
func (l Literal) MarshalJSON() ([]byte, error) { return []byte(l), nil }

// Parse parses raw. The record has the given level unless raw names its own. A
// line in neither format is all message.
func Parse(raw string, level slog.Level) Parsed {
	r := Parsed{Level: level}
	if !strings.HasPrefix(raw, "{") || !json.Valid([]byte(raw)) {
		r.Time, r.Message = plain(raw)
		return r
	}
	// slog's own keys come first and end with the message. A later one of the same name is an attribute.
	var hasTime, hasLevel, hasMessage bool
	for m := range Members(raw) {
		switch {
		case !m.IsString():
		case m.Key == slog.TimeKey && !hasTime && !hasMessage:
			if t, err := time.Parse(time.RFC3339Nano, m.Text()); err == nil {
				r.Time, hasTime = t, true
				continue
			}
		case m.Key == slog.LevelKey && !hasLevel && !hasMessage:
			if hasLevel = r.Level.UnmarshalText([]byte(m.Text())) == nil; hasLevel {
				continue
			}
			r.Level = level
		case m.Key == slog.MessageKey && !hasMessage:
			r.Message, hasMessage = m.Text(), true
			continue
		}
		r.Attrs = flatten(r.Attrs, m, 1)
	}
	return r
}

// TimeOf returns the time that Parse would, much faster for the usual line.
func TimeOf(raw string) time.Time {
	if rest, ok := strings.CutPrefix(raw, `{"`+slog.TimeKey+`":"`); ok {
		text, _, _ := strings.Cut(rest, `"`)
		if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
			return t
		}
	}
	return Parse(raw, 0).Time
}

// plain splits off Python's time.asctime, which is local time with no zone.
func plain(raw string) (time.Time, string) {
	stamp := raw[:min(len(raw), len(time.ANSIC))]
	t, err := time.ParseInLocation(time.ANSIC, stamp, time.Local)
	message, spaced := strings.CutPrefix(raw[len(stamp):], " ")
	if err != nil || !spaced {
		return time.Time{}, raw
	}
	return t, strings.TrimPrefix(message, " ")
}

func flatten(attrs []slog.Attr, m Member, depth int) []slog.Attr {
	if m.IsString() {
		return append(attrs, slog.String(m.Key, m.Text()))
	}
	before := len(attrs)
	if m.Value[0] == '{' && depth < maxDepth {
		for inner := range Members(m.Value) {
			attrs = flatten(attrs, Member{m.Key + "." + inner.Key, inner.Value}, depth+1)
		}
	}
	if len(attrs) == before {
		attrs = append(attrs, slog.Any(m.Key, Literal(m.Value)))
	}
	return attrs
}
