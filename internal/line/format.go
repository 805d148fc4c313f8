// Package line turns records into the JSON lines that are stored.
package line

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"

	"github.com/redislog/redislog/internal/schema"
)

// A Format is a slog.JSONHandler whose output comes back to the caller.
// It is immutable and safe for concurrent use.
type Format struct {
	json    slog.Handler
	replace func([]string, slog.Attr) slog.Attr
}

// NewFormat returns the format of a slog.JSONHandler with these options.
func NewFormat(opts slog.HandlerOptions) *Format {
	return &Format{slog.NewJSONHandler(echo{}, &opts), opts.ReplaceAttr}
}

// WithAttrs is as slog.Handler's.
func (f *Format) WithAttrs(attrs []slog.Attr) *Format {
	return &Format{f.json.WithAttrs(attrs), f.replace}
}

// WithGroup is as slog.Handler's.
func (f *Format) WithGroup(name string) *Format {
	return &Format{f.json.WithGroup(name), f.replace}
}

// Render returns the line for r, without a newline, cut to schema.MaxLineBytes.
func (f *Format) Render(r *slog.Record) string {
	return string(f.json.Handle(context.Background(), *r).(output))
}

// Message returns a record's message as its line shows it: after ReplaceAttr,
// and empty if that drops it.
func (f *Format) Message(message string) string {
	if f.replace == nil {
		return message
	}
	return text(f.replace(nil, slog.String(slog.MessageKey, message)).Value.Resolve())
}

// text spells a value as JSON would, since fmt could print what the value's
// MarshalJSON hides.
func text(v slog.Value) string {
	if v.Kind() == slog.KindString {
		return v.String()
	}
	if v.Kind() == slog.KindGroup {
		return "" // its members have yet to be redacted
	}
	var r slog.Record
	r.AddAttrs(slog.Attr{Key: "v", Value: v})
	var line struct{ V json.RawMessage }
	var s string
	if json.Unmarshal([]byte(Plain.Render(&r)), &line) == nil && json.Unmarshal(line.V, &s) == nil {
		return s
	}
	return string(line.V)
}

// Plain is the format with no options.
var Plain = NewFormat(slog.HandlerOptions{})

// echo hands a line back to the goroutine that formatted it, as the error that
// JSONHandler.Handle passes on from Write. Every handler derived from one
// JSONHandler shares its writer, so any other way back would need a lock held
// while the user's marshalers run.
type echo struct{}

func (echo) Write(p []byte) (int, error) {
	return len(p), output(Cut(bytes.TrimSuffix(p, []byte("\n")), schema.MaxLineBytes))
}

type output string

func (o output) Error() string { return string(o) }
