package viewer

import (
	"html/template"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redislog/redislog"
)

// A line is a row of the recent list.
type line struct {
	redislog.Line
	row
	Earlier int64 // on the oldest line of a list, how many came before it

	at       time.Time // Time or, without one, that of the line before
	position int       // orders a service's lines of the same time
}

// newLines takes one service's lines, each severity's oldest first.
func newLines(stored []redislog.Line) []*line {
	lines := make([]*line, len(stored))
	var oldest [critical + 1]*line
	repeats := make(map[string]int)
	var at time.Time
	for i, s := range stored {
		if !s.Time.IsZero() {
			at = s.Time
		}
		id := digest(s.Name, s.Severity, strconv.FormatInt(s.Seq, 10), s.Raw)
		if repeats[id]++; repeats[id] > 1 { // lines without a Seq can be identical
			id = digest(id, strconv.Itoa(repeats[id]))
		}
		l := &line{Line: s, row: newRow(id, s.Name, s.Severity), at: at, position: i}
		l.searchable = sync.OnceValue(l.foldedText)
		if o := oldest[l.severity]; o == nil || l.Seq < o.Seq {
			oldest[l.severity] = l
		}
		lines[i] = l
	}
	for _, l := range oldest {
		if l != nil {
			l.Earlier = max(l.Seq-1, 0)
		}
	}
	return lines
}

func (l *line) foldedText() string { return strings.ToLower(l.Message + " " + l.Pairs()) }

// Pairs returns the attributes as key=value.
func (l *line) Pairs() string {
	var b strings.Builder
	for _, a := range l.Attrs {
		b.WriteString(a.Key + "=" + a.Value.String() + " ")
	}
	return strings.TrimSuffix(b.String(), " ")
}

// HTML returns what is inside the line's details element.
func (l *line) HTML() (template.HTML, error) { return l.render("line", l) }
