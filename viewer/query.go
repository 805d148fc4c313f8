package viewer

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/show"
)

const (
	maxQueryBytes = 32 << 10
	maxNameBytes  = 512
	maxOpen       = 50
	maxTextRunes  = 3000 // room for the terms of a long message and its cause
)

// A query is what a request asks for.
type query struct {
	filter
	open  []string // the IDs of the rows to show opened
	more  string   // the title of the group of messages to show in full
	Span  *span
	asset string
	poll
	kept []string // the pairs, as they came, that a link keeps unless it sets them
}

// A poll is what the script adds to the page's query.
type poll struct {
	Visit   string   // empty if a person is asking
	have    []string // the versions that the browser holds
	reading bool     // the reader has scrolled or opened a line, so the browser keeps lines that are no longer sent
	paused  int64    // the ID of the snapshot to stay at, or zero
}

// parseQuery ignores the parameters that it does not know: they may be the application's.
func parseQuery(raw string) (query, error) {
	if len(raw) > maxQueryBytes {
		key, _, _ := strings.Cut(raw[strings.LastIndexByte(raw[:maxQueryBytes], '&')+1:], "=")
		return query{}, badParameter(key, fmt.Errorf("takes the query past %d bytes", maxQueryBytes))
	}
	q := query{Span: hour}
	seen := make(map[string]bool)
	// url.ParseQuery would not say which parameter is malformed.
	for pair := range strings.SplitSeq(raw, "&") {
		key, escaped, _ := strings.Cut(pair, "=")
		set := parameters[key]
		if set == nil && pair != "" || escaped != "" && key != "open" && !strings.HasPrefix(key, "poll") {
			q.kept = append(q.kept, pair)
		}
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
		level, err := show.ParseLevel(value)
		q.Level = show.SeverityOf(level)
		return err
	},
	"q": func(q *query, value string) error {
		q.Text = strings.TrimSpace(value)
		return require(utf8.ValidString(value) && utf8.RuneCountInString(value) <= maxTextRunes,
			fmt.Sprintf("at most %d characters of UTF-8", maxTextRunes))
	},
	"open": func(q *query, value string) error {
		q.open = strings.Split(value, ",")
		return require(len(q.open) <= maxOpen && areIDs(value), fmt.Sprintf("the IDs of at most %d lines or messages", maxOpen))
	},
	"since": func(q *query, value string) error {
		q.Span = days
		return require(value == days.Since, days.Since)
	},
	"more": func(q *query, value string) error {
		q.more = value
		return require(value == staleGroup || show.SeverityNamed(value) >= 0, "a severity, or "+staleGroup)
	},
	"asset": func(q *query, value string) error {
		q.asset = value
		return require(assets[value].content != "", "the name of one of the page's files")
	},
	"poll": func(q *query, value string) error {
		q.Visit = value
		return require(areIDs(value) && !strings.Contains(value, ","), "the ID of a page")
	},
	"poll.have": func(q *query, value string) error {
		q.have = strings.Split(value, ",")
		return nil
	},
	"poll.reading": func(q *query, value string) (err error) {
		q.reading, err = strconv.ParseBool(value)
		return err
	},
	"poll.paused": func(q *query, value string) (err error) {
		q.paused, err = strconv.ParseInt(value, 10, 64)
		return err
	},
}

func require(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("must be " + what)
}
