package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

// severityStyles are in the order of the severities.
var severityStyles = []term.Style{term.Dim, term.Cyan, term.Yellow, term.Red, term.Alarm}

func styleOf(severity string) term.Style { return severityStyles[show.SeverityNamed(severity)] }

// println prints a line of text, which must already be safe.
func (c *console) println(style term.Style, text string) {
	fmt.Fprintln(c.out, c.screen.Paint(style, text))
}

// count marks a lower bound with a plus.
func count(n int64, lowerBound bool) string {
	if lowerBound {
		return strconv.FormatInt(n, 10) + "+"
	}
	return strconv.FormatInt(n, 10)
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
