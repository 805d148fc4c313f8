package show

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/redislog/redislog"
)

// A Filter selects the lines that meet all its terms:
//
//	word, "a phrase"  is in the message or the attributes, in any case unless it has a capital
//	key=value         is exactly an attribute; the key msg is the message
//	key!=value, -term is not so
//
// In any of them <*>, and the … of a cut text, stand for any text.
// The zero Filter selects every line.
type Filter struct {
	terms []term
	// copied is the filter's whole text. A row that holds it matches, so that text
	// copied from a row finds the row even if a part of it reads as syntax.
	copied glob
}

// A term is one condition: on an attribute if it has a key, and otherwise on text.
type term struct {
	not     bool
	key     string
	value   glob
	text    glob // with a key, the pair as typed, for a line that has it in its text instead
	anyCase bool
}

const quoted = `"(?:[^"\\]|\\(?s:.))*"`

var (
	keySyntax   = regexp.MustCompile(`^(` + quoted + `|[^\s\pZ"=!]+)(!?=)`)
	valueSyntax = regexp.MustCompile(`^(` + quoted + `)?[^\s\pZ]*`)
)

// ParseFilter reads terms that are separated by white space.
func ParseFilter(text string) (Filter, error) {
	var f Filter
	text = strings.TrimSpace(text)
	for rest := text; rest != ""; rest = strings.TrimLeftFunc(rest, unicode.IsSpace) {
		t, after, err := parseTerm(rest)
		if err != nil {
			return Filter{}, err
		}
		f.terms, rest = append(f.terms, t), after
	}
	if len(f.terms) > 1 {
		f.copied = globOf(squeeze(text))
	}
	return f, nil
}

func parseTerm(text string) (t term, rest string, err error) {
	// A dash alone, or the two of --flag, are text.
	negated := strings.HasPrefix(text, "-") && strings.IndexFunc(text, func(r rune) bool { return r != '-' && !unicode.IsSpace(r) }) == 1
	if negated {
		text = text[1:]
	}
	pair := keySyntax.FindStringSubmatch(text)
	if pair != nil {
		text = text[len(pair[0]):]
	}
	found := valueSyntax.FindStringSubmatch(text)
	typed, value := found[0], found[0]
	if strings.HasPrefix(typed, `"`) && found[1] == "" {
		return term{}, "", fmt.Errorf(`no closing quote after %.30s (a quote that is text is "\"")`, text)
	} else if typed == found[1] { // in `"GET /":` the quotes are text
		value = unquote(typed)
	}
	if pair == nil {
		t = phrase(value)
	} else {
		t = term{not: pair[2] == "!=", key: unquote(pair[1]), value: globOf(value), text: globOf(squeeze(pair[1] + "=" + typed))}
	}
	t.not = t.not != negated
	return t, text[len(typed):], nil
}

// unquote reads Go's escapes. Between quotes that Go would refuse, as in "C:\dir", all is text.
func unquote(s string) string {
	if !strings.HasPrefix(s, `"`) {
		return s
	}
	if text, err := strconv.Unquote(s); err == nil {
		return text
	}
	return s[1 : len(s)-1]
}

func phrase(text string) term {
	return term{text: globOf(squeeze(text)), anyCase: text == strings.ToLower(text)}
}

// Phrase returns the filter for one phrase, in which only <*> is syntax.
func Phrase(text string) Filter { return Filter{terms: []term{phrase(text)}} }

// ParsePair returns the filter for one key=value or key!=value, whose value needs
// no quotes. Only an attribute can match it, or the message for the key msg.
func ParsePair(text string) (Filter, error) {
	key, value, ok := strings.Cut(text, "=")
	key, not := strings.CutSuffix(key, "!")
	if !ok || key == "" {
		return Filter{}, errors.New("want key=value or key!=value")
	}
	return Filter{terms: []term{{not: not, key: key, value: globOf(value)}}}, nil
}

// Match reports whether f selects l. A counted message is a Line with only a Message.
func (f Filter) Match(l redislog.Line) bool { return f.MatchRow(NewRow(l)) }

// MatchRow is [Filter.Match] for a line that is searched many times.
func (f Filter) MatchRow(r *Row) bool {
	return !slices.ContainsFunc(f.terms, func(t term) bool { return t.holds(r) == t.not }) ||
		slices.ContainsFunc(r.texts, f.copied.amongWords)
}

func (t term) holds(r *Row) bool {
	switch {
	case t.key == "" && t.anyCase:
		return slices.ContainsFunc(r.lowered, t.text.within)
	case t.key == "":
		return slices.ContainsFunc(r.texts, t.text.within)
	case t.key == slog.MessageKey && t.value.equals(r.message):
		return true
	}
	hasKey := false
	for _, a := range r.attrs {
		if a.Key == t.key {
			if hasKey = true; t.value.equals(a.Value.String()) || t.value.equals(Value(a.Value)) {
				return true
			}
		}
	}
	return !hasKey && slices.ContainsFunc(r.texts, t.text.amongWords)
}

// A Row is a line made ready for filters. It is safe for concurrent use.
type Row struct {
	message string
	attrs   []slog.Attr
	texts   []string // as it was logged and, if that differs, as it is shown
	lowered []string
}

// NewRow returns the row of l's message and attributes.
func NewRow(l redislog.Line) *Row {
	const usualBytes = 512
	logged := append(make([]byte, 0, usualBytes), l.Message...)
	for _, a := range l.Attrs {
		logged = append(append(logged, ' '), a.Key...)
		logged = append(append(logged, '='), a.Value.String()...)
	}
	shown := AppendPairs(append(make([]byte, 0, usualBytes), Text(l.Message)...), l.Attrs...)
	r := &Row{message: l.Message, attrs: l.Attrs, texts: slices.Compact([]string{squeeze(string(logged)), squeeze(string(shown))})}
	r.lowered = make([]string, len(r.texts))
	for i, text := range r.texts {
		r.lowered[i] = strings.ToLower(text)
	}
	return r
}

// AttrTerm spells the term that selects the lines with the attribute a.
func AttrTerm(a slog.Attr) string { return quoteTerm(a.Key) + "=" + quoteTerm(a.Value.String()) }

// MessageTerm spells the term that selects the lines of a counted message or a pattern.
func MessageTerm(text string) string { return AttrTerm(slog.String(slog.MessageKey, text)) }

// CauseTerm spells the term that selects the lines that hold a cause, under whatever key.
func CauseTerm(text string) string { return strconv.Quote(text) }

func quoteTerm(s string) string {
	if strings.HasPrefix(s, "-") || strings.ContainsFunc(s, func(r rune) bool { return r == '!' || unicode.IsSpace(r) }) {
		return strconv.Quote(s)
	}
	return Word(s)
}
