package line

import (
	"cmp"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxDepth is how deeply objects are flattened. A deeper one stays a Literal.
const maxDepth = 16

// A Parsed is what a line says.
type Parsed struct {
	Fields             // the Time is zero if it does not say
	Attrs  []slog.Attr // in order, with dotted keys
}

// A Literal is a JSON value other than a string, exactly as it was written.
type Literal string

// MarshalJSON returns l unchanged.
func (l Literal) MarshalJSON() ([]byte, error) { return []byte(l), nil }

// SlogValue returns m's value as one of slog's own kinds if that both prints and
// marshals as the same text, and otherwise as a Literal.
func (m Member) SlogValue() slog.Value {
	switch text := m.Value; {
	case !m.IsLiteral:
		return slog.StringValue(text)
	case text == "true" || text == "false":
		return slog.BoolValue(text == "true")
	case !IsPlainLiteral(text) || text == "-0":
	case strings.Contains(text, "."):
		var buf [32]byte
		if f, _ := strconv.ParseFloat(text, 64); string(strconv.AppendFloat(buf[:0], f, 'g', -1, 64)) == text {
			return slog.Float64Value(f)
		}
	default:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return slog.Int64Value(n)
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return slog.Uint64Value(n)
		}
	}
	return slog.AnyValue(Literal(m.Value))
}

// Parse reads a stored line. The record has the given level unless raw names its
// own. A line that is neither a JSON object nor the book's is all message.
func Parse(raw string, level slog.Level) Parsed {
	r := Parsed{Fields: Fields{Level: level}}
	members := make([]Member, 0, 16)
	if !EachMember(raw, func(m Member) { members = append(members, m) }) {
		r.Time, r.Message = plain(raw)
		return r
	}
	// slog's own keys, under whatever names, come first and end with the message.
	// What follows is an attribute even if it has such a name.
	own := cmp.Or(slices.IndexFunc(members, Member.IsMessage)+1, len(members))
	members = append(r.Take(members[:own]), members[own:]...)
	r.Attrs = slices.Grow(r.Attrs, len(members))
	for _, m := range members {
		r.Attrs = flatten(r.Attrs, m, 1)
	}
	return r
}

// TimeOf returns the time that Parse would, much faster for the usual line.
func TimeOf(raw string) time.Time {
	if rest, ok := strings.CutPrefix(raw, `{"`+slog.TimeKey+`":"`); ok {
		text, _, _ := strings.Cut(rest, `"`)
		if t, ok := ParseTime(text); ok {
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
	before := len(attrs)
	if m.IsObject() && depth < maxDepth {
		EachMember(m.Value, func(inner Member) {
			inner.Key = m.Key + "." + inner.Key
			attrs = flatten(attrs, inner, depth+1)
		})
	}
	if len(attrs) == before {
		attrs = append(attrs, slog.Attr{Key: m.Key, Value: m.SlogValue()})
	}
	return attrs
}
