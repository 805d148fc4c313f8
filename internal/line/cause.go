package line

import (
	"encoding/json"
	"log/slog"
)

// A cause is the text of the attribute that says why a record was logged.
type cause struct {
	text string
	rank causeRank
}

// A causeRank says which of two attributes is the cause.
type causeRank int

const (
	noCause    causeRank = iota
	holdsError           // its value is an error
	namedError           // its key is "err" or "error"
)

// Cause returns the text of the attribute "err" or "error", or else of the first
// that holds an error, among the redacted attributes of WithAttrs and of r.
func (f *Format) Cause(r *slog.Record) string {
	var search causeSearch
	r.Attrs(func(a slog.Attr) bool {
		// Most attributes are scalars that nothing replaces.
		if kind := a.Value.Kind(); f.replace == nil && kind != slog.KindAny && kind < slog.KindGroup && !IsCauseKey(a.Key) {
			return true
		}
		a, _ = f.redact(f.groups, a)
		return search.visit(a)
	})
	return search.over(f.cause).text
}

// IsCauseKey reports whether an attribute with this key is the cause of its record.
func IsCauseKey(key string) bool { return key == "err" || key == "error" }

// A causeSearch is the best candidate so far.
type causeSearch struct {
	value slog.Value
	rank  causeRank
}

// visit reports whether a better candidate can still follow.
func (s *causeSearch) visit(a slog.Attr) bool {
	switch kind := a.Value.Kind(); {
	case s.rank == namedError:
	case IsCauseKey(a.Key) && !isNil(a.Value):
		*s = causeSearch{a.Value, namedError}
	case kind == slog.KindGroup:
		for _, member := range a.Value.Group() {
			s.visit(member)
		}
	case kind == slog.KindAny && s.rank == noCause:
		if _, ok := a.Value.Any().(error); ok {
			*s = causeSearch{a.Value, holdsError}
		}
	}
	return s.rank != namedError
}

// over chooses between the candidate and the cause among earlier attributes. Of
// two "err" the later wins, as it does for a reader of the JSON.
func (s *causeSearch) over(earlier cause) cause {
	if s.rank == namedError || s.rank > earlier.rank {
		return cause{causeText(s.value), s.rank}
	}
	return earlier
}

// causeText returns the text that a line shows for v: of its "message", if it is an object with one.
func causeText(v slog.Value) string {
	switch v.Kind() {
	case slog.KindString:
		return v.String()
	case slog.KindGroup:
		for _, a := range v.Group() {
			if a.Key == "message" {
				return causeText(a.Value)
			}
		}
	case slog.KindAny:
		if text, ok := errorText(v.Any()); ok {
			return text
		}
	}
	value := asJSON(v)
	var object struct{ Message json.RawMessage }
	if json.Unmarshal(value, &object) == nil && object.Message != nil {
		value = object.Message
	}
	return unquoted(value)
}

// errorText returns the text of v, if it is an error that slog writes as its text.
func errorText(v any) (text string, ok bool) {
	err, isError := v.(error)
	if _, marshals := v.(json.Marshaler); !isError || marshals {
		return "", false
	}
	defer func() { _ = recover() }() // slog has its own words for a panic
	return err.Error(), true
}
