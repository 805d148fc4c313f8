package main

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/redislog/redislog"
)

// A filter matches the lines that meet all its conditions.
type filter struct {
	// These are in the message or in an attribute's key=value. One with no capital
	// letter matches in any case.
	texts []string
	pairs []pair
}

// A pair is an attribute, or the message under the key "msg".
type pair struct{ key, value string }

// match reports whether l meets every condition.
func (f filter) match(l redislog.Line) bool {
	for _, p := range f.pairs {
		equal := func(a slog.Attr) bool { return a.Key == p.key && a.Value.String() == p.value }
		if p != (pair{slog.MessageKey, l.Message}) && !slices.ContainsFunc(l.Attrs, equal) {
			return false
		}
	}
	for _, text := range f.texts {
		anyCase := text == strings.ToLower(text)
		holds := func(s string) bool {
			return strings.Contains(s, text) || anyCase && strings.Contains(strings.ToLower(s), text)
		}
		if !holds(l.Message) && !slices.ContainsFunc(l.Attrs, func(a slog.Attr) bool { return holds(a.String()) }) {
			return false
		}
	}
	return true
}
