package viewer

import (
	"fmt"
	"hash/fnv"
	"html/template"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// A row is what lines and messages have in common.
type row struct {
	ID         string // the same in every snapshot and every process
	service    string
	severity   severity
	searchable func() string // in lower case
	rendered   *rendered
}

type rendered struct {
	once sync.Once
	html template.HTML
	err  error
}

func newRow(id, service, severity string) row {
	return row{ID: id, service: service, severity: severityNamed(severity), rendered: new(rendered)}
}

// Link returns the relative URL of a page that shows the row opened.
func (r *row) Link() string {
	return "?" + url.Values{"name": {r.service}, "open": {r.ID}}.Encode() + "#" + r.ID
}

// render runs the row's template once, however many pages show it.
func (r *row) render(name string, data any) (template.HTML, error) {
	out := r.rendered
	out.once.Do(func() {
		var b strings.Builder
		out.err = templates.ExecuteTemplate(&b, name, data)
		out.html = template.HTML(b.String())
	})
	return out.html, out.err
}

// matcher returns a function that reports whether f selects a row.
func (f filter) matcher() func(*row) bool {
	text := strings.ToLower(f.Text)
	return func(r *row) bool {
		return r.severity >= f.Level && f.covers(r.service) && (text == "" || strings.Contains(r.searchable(), text))
	}
}

func (f filter) covers(service string) bool { return f.Name == "" || f.Name == service }

// digest returns 16 hexadecimal digits that stand for parts.
func digest(parts ...string) string {
	h := fnv.New64a()
	for _, part := range parts {
		io.WriteString(h, part)
		h.Write([]byte{0})
	}
	return fmt.Sprintf("%016x", h.Sum64())
}

func isDigest(s string) bool {
	_, err := strconv.ParseUint(s, 16, 64)
	return len(s) == 16 && err == nil
}
