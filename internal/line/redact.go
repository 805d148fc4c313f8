package line

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
)

// Whatever is stored beside a line must hide all that the line hides. slog does
// not hand back the attributes that it has replaced, so they are replaced again here.

// Message returns a record's message as its line shows it: after ReplaceAttr,
// and empty if that drops it.
func (f *Format) Message(message string) string {
	if f.replace == nil {
		return message
	}
	switch v := f.replace(nil, slog.String(slog.MessageKey, message)).Value.Resolve(); v.Kind() {
	case slog.KindString:
		return v.String()
	case slog.KindGroup:
		return "" // its members have yet to be redacted
	default:
		return unquoted(asJSON(v))
	}
}

// Redacted returns r with the attributes that its line shows, resolved and
// replaced: first those of WithAttrs, if f keeps them, and then its own.
func (f *Format) Redacted(r *slog.Record) slog.Record {
	redacted := slog.NewRecord(r.Time, r.Level, r.Message, r.PC)
	redacted.AddAttrs(f.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		if a, kept := f.redact(f.groups, a); kept {
			redacted.AddAttrs(a)
		}
		return true
	})
	return redacted
}

func hasValuer(a slog.Attr) bool {
	kind := a.Value.Kind()
	return kind == slog.KindLogValuer || kind == slog.KindGroup && slices.ContainsFunc(a.Value.Group(), hasValuer)
}

// redact does to a what slog's handlers do before they write it.
func (f *Format) redact(groups []string, a slog.Attr) (_ slog.Attr, kept bool) {
	if f.replace == nil && !hasValuer(a) {
		return a, true
	}
	if a.Value = a.Value.Resolve(); f.replace != nil && a.Value.Kind() != slog.KindGroup {
		a = f.replace(groups, a)
		a.Value = a.Value.Resolve()
	}
	if a.Value.Kind() != slog.KindGroup {
		return a, a.Key != "" || !isNil(a.Value)
	}
	if a.Key != "" {
		groups = append(slices.Clip(groups), a.Key)
	}
	members := f.redactAll(groups, a.Value.Group())
	return slog.GroupAttrs(a.Key, members...), len(members) > 0
}

func (f *Format) redactAll(groups []string, attrs []slog.Attr) []slog.Attr {
	redacted := make([]slog.Attr, 0, len(attrs))
	for _, a := range attrs {
		if a, kept := f.redact(groups, a); kept {
			redacted = append(redacted, a)
		}
	}
	return redacted
}

func isNil(v slog.Value) bool { return v.Kind() == slog.KindAny && v.Any() == nil }

// asJSON returns v as slog writes it, or nothing if slog leaves it out. Printing
// it with fmt could show what its MarshalJSON hides.
func asJSON(v slog.Value) json.RawMessage {
	var r slog.Record
	r.AddAttrs(slog.Attr{Key: "v", Value: v})
	var line bytes.Buffer
	_ = slog.NewJSONHandler(&line, nil).Handle(context.Background(), r) // a Buffer does not fail
	_, value, _ := bytes.Cut(line.Bytes(), []byte(`"v":`))
	return bytes.TrimSuffix(value, []byte("}\n"))
}

// unquoted returns the text of a JSON string, nothing for null, and any other value as it is.
func unquoted(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
