package viewer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// A line is a row of the recent list. It is made once, however often it is read.
type line struct {
	redislog.Line
	subject
	ID string

	at     time.Time     // what it is sorted by: Time, or that of the line before, but no later than it was first read
	serial int64         // higher for a line that was first read later
	html   func() string // its row, closed and with no marks
}

// lastSerial numbers the lines as they are first read, so that a search can skip those it has tried.
var lastSerial atomic.Int64

// newLines makes the rows of one service's lines, which come oldest first within
// each severity. It reuses those in last, from the read before.
func newLines(stored []redislog.Line, last []*line, now time.Time) []*line {
	known := make(map[string]*line, len(last))
	for _, l := range last {
		known[l.ID] = l
	}
	lines := make([]*line, len(stored))
	repeats := make(map[string]int)
	var at time.Time
	for i, s := range stored {
		// A line from a fast clock would otherwise stay above all that come after it.
		if at = cmp.Or(s.Time, at); at.After(now) {
			at = now
		}
		id := idOf(s.Name, s.Severity, strconv.FormatInt(s.Seq, 10), s.Raw)
		if repeats[id]++; repeats[id] > 1 { // lines without a Seq can be identical
			id = idOf(id, strconv.Itoa(repeats[id]))
		}
		if lines[i] = known[id]; lines[i] == nil {
			lines[i] = newLine(s, id, at)
		}
	}
	return lines
}

func newLine(stored redislog.Line, id string, at time.Time) *line {
	l := &line{Line: stored, ID: id, at: at, serial: lastSerial.Add(1)}
	l.subject = subject{l.Name, show.SeverityNamed(l.Severity), sync.OnceValue(func() []*show.Row { return []*show.Row{show.NewRow(l.Line)} })}
	l.html = renderOnce("line", lineRow{line: l})
	return l
}

// oldestOf returns the line that each severity's list begins with.
func oldestOf(lines []*line) []*line {
	oldest := make([]*line, len(show.Severities))
	for _, l := range lines {
		if o := oldest[l.severity]; o == nil || l.Seq < o.Seq {
			oldest[l.severity] = l
		}
	}
	return slices.DeleteFunc(oldest, func(l *line) bool { return l == nil })
}

// earlier returns how many lines its list was given before l.
func (l *line) earlier() int64 { return max(l.Seq-1, 0) }

func newestFirst(a, b *line) int {
	if c := b.at.Compare(a.at); c != 0 {
		return c
	}
	return cmp.Compare(b.serial, a.serial)
}

// Pairs returns the attributes as key=value, or nothing if the message fills the row.
func (l *line) Pairs() string {
	if len(l.Message) > briefBytes {
		return ""
	}
	return strings.TrimPrefix(string(show.AppendPairs(nil, l.Attrs...)), " ")
}

// A lineRow is a line as one page shows it. A mark of lines that are missing is
// part of the row beside them, so it stays true in a page that keeps the row.
type lineRow struct {
	*line
	Open    bool
	Apart   bool  // lines are left out above it
	Earlier int64 // on the oldest line of a list, how many came before it
}
