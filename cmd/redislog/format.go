package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

var severityStyles = map[string]term.Style{
	"debug": term.Dim, "info": term.Cyan, "warning": term.Yellow, "error": term.Red, "critical": term.Alarm,
}

// count marks a lower bound with a plus.
func count(n int64, lowerBound bool) string {
	if lowerBound {
		return strconv.FormatInt(n, 10) + "+"
	}
	return strconv.FormatInt(n, 10)
}

// pairs returns attrs as " key=value" each, safe for a terminal.
func pairs(screen term.Screen, attrs []slog.Attr) string {
	var b strings.Builder
	for _, a := range attrs {
		b.WriteByte(' ')
		b.WriteString(screen.Paint(term.Dim, show.Word(a.Key)+"="))
		b.WriteString(show.Value(a.Value))
	}
	return b.String()
}

// header returns the titles of a table. One that starts with ">" is aligned to the right.
func header(titles ...string) []term.Cell {
	cells := make([]term.Cell, len(titles))
	for i, title := range titles {
		cells[i].Text, cells[i].Right = strings.CutPrefix(title, ">")
		cells[i].Style = term.Dim
	}
	return cells
}

// printEach prints a line of JSON for each item.
func printEach[T, J any](c *console, items []T, jsonOf func(T) J) error {
	e := newEncoder(show.JSONLines(c.out))
	for _, item := range items {
		if err := e.Encode(jsonOf(item)); err != nil {
			return err
		}
	}
	return nil
}

func newEncoder(w io.Writer) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

type lineJSON struct {
	Name     string    `json:"name"`
	Severity string    `json:"severity"`
	Time     time.Time `json:"time,omitzero"`
	Level    string    `json:"level"`
	Message  string    `json:"message"`
	Attrs    attrsJSON `json:"attrs"`
	Skipped  int64     `json:"skipped,omitzero"`
	Raw      string    `json:"raw"`
}

func jsonOfLine(l redislog.Line) *lineJSON {
	if _, err := l.Time.MarshalJSON(); err != nil {
		l.Time = l.Time.UTC() // Go parses zone offsets that it refuses to write
	}
	return &lineJSON{l.Name, l.Severity, l.Time, l.Level.String(), l.Message, l.Attrs, l.Skipped, l.Raw}
}

// attrsJSON is an object that keeps its order.
type attrsJSON []slog.Attr

func (attrs attrsJSON) MarshalJSON() ([]byte, error) {
	b := bytes.NewBufferString("{")
	e := newEncoder(b)
	for i, a := range attrs {
		if i > 0 {
			b.WriteByte(',')
		}
		e.Encode(a.Key) // a string cannot fail
		b.WriteByte(':')
		if err := e.Encode(a.Value.Any()); err != nil {
			return nil, err
		}
	}
	return append(b.Bytes(), '}'), nil
}
