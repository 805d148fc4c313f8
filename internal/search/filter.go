// Package search finds the stored lines that match a filter.
package search

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/redislog/redislog"
)

// A Filter matches the lines that meet all its conditions.
type Filter struct {
	// Texts are in the message or in an attribute's key=value. One with no capital
	// letter matches in any case.
	Texts []string
	Pairs []Pair
}

// A Pair is an attribute, or the message under the key "msg".
type Pair struct{ Key, Value string }

// Empty reports whether f matches every line.
func (f Filter) Empty() bool { return len(f.Texts)+len(f.Pairs) == 0 }

// Match reports whether l meets every condition.
func (f Filter) Match(l redislog.Line) bool {
	for _, p := range f.Pairs {
		equal := func(a slog.Attr) bool { return a.Key == p.Key && a.Value.String() == p.Value }
		if p != (Pair{slog.MessageKey, l.Message}) && !slices.ContainsFunc(l.Attrs, equal) {
			return false
		}
	}
	for _, text := range f.Texts {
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
