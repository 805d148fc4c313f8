package viewer

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	maxQueryBytes = 8192
	maxNameBytes  = 512
	maxTextRunes  = 200
)

// A filter selects what a page shows. The zero filter selects everything.
type filter struct {
	Name  string
	Level severity // and those above
	Text  string
}

// A query is what a request asks for.
type query struct {
	filter
	open  string // the ID of a row to show opened
	asset string
	poll  bool // the script is asking, not a person
}

// parseQuery ignores the parameters that it does not know: they may be the application's.
func parseQuery(raw string) (query, error) {
	if len(raw) > maxQueryBytes {
		key, _, _ := strings.Cut(raw[strings.LastIndexByte(raw[:maxQueryBytes], '&')+1:], "=")
		return query{}, badParameter(key, fmt.Errorf("takes the query past %d bytes", maxQueryBytes))
	}
	var q query
	seen := make(map[string]bool)
	// url.ParseQuery would not say which parameter is malformed.
	for pair := range strings.SplitSeq(raw, "&") {
		key, escaped, _ := strings.Cut(pair, "=")
		set := parameters[key]
		if set == nil {
			continue
		}
		if seen[key] {
			return query{}, badParameter(key, errors.New("is given more than once"))
		}
		seen[key] = true
		value, err := url.QueryUnescape(escaped)
		if err == nil && value != "" {
			err = set(&q, value)
		}
		if err != nil {
			return query{}, badParameter(key, err)
		}
	}
	return q, nil
}

func badParameter(key string, err error) error { return fmt.Errorf("parameter %.40q: %w", key, err) }

var parameters = map[string]func(q *query, value string) error{
	"name": func(q *query, value string) error {
		q.Name = value
		return require(len(value) <= maxNameBytes, fmt.Sprintf("at most %d bytes", maxNameBytes))
	},
	"level": func(q *query, value string) error {
		q.Level = severityNamed(value)
		return require(q.Level >= debug, "one of "+strings.Join(severities, ", "))
	},
	"q": func(q *query, value string) error {
		q.Text = strings.TrimSpace(value)
		return require(utf8.ValidString(value) && utf8.RuneCountInString(value) <= maxTextRunes,
			fmt.Sprintf("at most %d characters of UTF-8", maxTextRunes))
	},
	"open": func(q *query, value string) error {
		q.open = value
		return require(isDigest(value), "the ID of a line or a message")
	},
	"asset": func(q *query, value string) error {
		q.asset = value
		return require(assets[value].content != nil, "the name of one of the page's files")
	},
	"poll": func(q *query, value string) error {
		q.poll = true
		return require(value == "1", "1")
	},
}

func require(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("must be " + what)
}

// URL returns the relative URL of the page that f selects.
func (f filter) URL() string {
	v := make(url.Values)
	if f.Name != "" {
		v.Set("name", f.Name)
	}
	if f.Level != debug {
		v.Set("level", f.Level.String())
	}
	if f.Text != "" {
		v.Set("q", f.Text)
	}
	return "?" + v.Encode()
}

// WithName returns f for another service, or for all if name is empty.
func (f filter) WithName(name string) filter {
	f.Name = name
	return f
}

// WithLevel returns f for the named severity and those above.
func (f filter) WithLevel(name string) filter {
	f.Level = severityNamed(name)
	return f
}
