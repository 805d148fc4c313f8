// Package line is the stored form of a record, one line of JSON: it renders
// records, cuts lines to size, and reads lines back.
package line

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/redislog/redislog/internal/schema"
)

// A Format is a slog.JSONHandler whose output comes back to the caller.
// It is immutable and safe for concurrent use.
type Format struct {
	json    slog.Handler
	replace func([]string, slog.Attr) slog.Attr
	groups  []string

	// What is known of the attributes given to WithAttrs, after redaction.
	cause     cause
	attrs     []slog.Attr // copies, if keepAttrs
	keepAttrs bool
}

// NewFormat returns the format of a slog.JSONHandler with these options. With
// keepAttrs, it keeps the attributes of WithAttrs for [Format.Redacted].
func NewFormat(opts slog.HandlerOptions, keepAttrs bool) *Format {
	replace := opts.ReplaceAttr
	if replace != nil {
		// slog would put a level through encoding/json, for a fifth of the line's cost and the same text.
		opts.ReplaceAttr = func(groups []string, a slog.Attr) slog.Attr {
			if a = replace(groups, a); a.Value.Kind() == slog.KindAny {
				if level, ok := a.Value.Any().(slog.Level); ok {
					a.Value = slog.StringValue(level.String())
				}
			}
			return a
		}
	}
	return &Format{json: slog.NewJSONHandler(echo{}, &opts), replace: replace, keepAttrs: keepAttrs}
}

// Plain is the format with no options.
var Plain = NewFormat(slog.HandlerOptions{}, false)

// WithAttrs is as slog.Handler's.
func (f Format) WithAttrs(attrs []slog.Attr) *Format {
	f.json = f.json.WithAttrs(attrs)
	if f.replace != nil || slices.ContainsFunc(attrs, hasValuer) {
		attrs = f.redactAll(f.groups, attrs)
	}
	var search causeSearch
	for _, a := range attrs {
		search.visit(a)
	}
	f.cause = search.over(f.cause)
	f.cause.text = strings.Clone(f.cause.text)
	if f.keepAttrs {
		f.attrs = slices.Concat(f.attrs, copyAttrs(attrs))
	}
	return &f
}

// WithGroup is as slog.Handler's.
func (f Format) WithGroup(name string) *Format {
	name = strings.Clone(name)
	f.json, f.groups = f.json.WithGroup(name), append(slices.Clip(f.groups), name)
	return &f
}

// Append appends the line for r to dst, without a newline, cut to schema.MaxLineBytes.
func (f *Format) Append(dst []byte, r *slog.Record) []byte {
	out := f.json.Handle(context.Background(), *r).(*output)
	defer outputs.Put(out)
	return append(dst, *out...)
}

// echo hands a line back to the goroutine that formatted it, as the error that
// JSONHandler.Handle passes on from Write. Every handler derived from one
// JSONHandler shares its writer, so any other way back would need a lock held
// while the user's marshalers run.
type echo struct{}

func (echo) Write(p []byte) (int, error) {
	out := outputs.Get().(*output)
	*out = append((*out)[:0], Cut(bytes.TrimSuffix(p, []byte("\n")), schema.MaxLineBytes)...)
	return len(p), out
}

type output []byte

func (o *output) Error() string { return string(*o) }

var outputs = sync.Pool{New: func() any { return new(output) }}
