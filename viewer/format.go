package viewer

import (
	"fmt"
	"html/template"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog"
	stored "github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/show"
)

const (
	briefBytes = 300    // of a text in a closed row
	fullBytes  = 10_000 // of any text: a handler writes no more, but other writers may
)

// brief returns the start of logged text on one line, with the characters that
// would hide or reorder it spelled out. Escaping markup is the template's job.
func brief(s string) string { return show.Text(cut(s, briefBytes)) }

// full is like brief, but keeps the line breaks and indentation of a stack trace.
func full(s string) string { return show.Block(cut(s, fullBytes)) }

// cut ends s at the first character that begins past limit bytes.
func cut(s string, limit int) string {
	for i := range s {
		if i >= limit {
			return s[:i] + schema.Ellipsis
		}
	}
	return s
}

// count returns n, which is not negative, with its thousands marked.
func count(n int64, lowerBound bool) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	if lowerBound {
		return "≥" + s
	}
	return s
}

// layouts are the forms of a time, by the class that tells the script to give the
// same form in the reader's zone.
var layouts = map[string]string{
	"minute": "15:04",
	"tick":   "15:04",
	"second": time.TimeOnly,
	"age":    time.TimeOnly,
	"full":   "2006-01-02 15:04:05.000 UTC",
}

// clock returns t as an element, in UTC and with its date unless that is today.
func clock(form string, t time.Time) template.HTML {
	if t.IsZero() {
		return `<span class="undated">no time</span>`
	}
	t = t.UTC()
	text := t.Format(layouts[form])
	if date := t.Format(time.DateOnly); form != "full" && form != "tick" && date != time.Now().UTC().Format(time.DateOnly) {
		text = date + " " + text
	}
	return template.HTML(fmt.Sprintf(`<time class="%s" datetime="%s">%s</time>`, form, t.Format("2006-01-02T15:04:05.999Z"), text))
}

// attrTerm returns the filter for an attribute's value, or nothing if that is
// empty, or more of a text to read and copy than a value to look for.
func attrTerm(a slog.Attr) string {
	if text := a.Value.String(); text == "" || len(a.Key)+len(text) > briefBytes || strings.Contains(text, "\n") {
		return ""
	}
	return show.AttrTerm(a)
}

// A record is a line as an opened row shows it.
type record struct {
	redislog.Line
	CutFrom int64 // its length in bytes before it was cut, or zero
}

func recordOf(l redislog.Line) record {
	r := record{l, int64(stored.CutFrom(l.Raw))}
	if r.CutFrom > 0 && len(l.Attrs) > 0 {
		r.Attrs = l.Attrs[:len(l.Attrs)-1] // the last says only that
	}
	return r
}
