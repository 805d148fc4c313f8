package viewer

import (
	"html/template"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// A page is what a query selects of Redis's data, as the templates see it.
type page struct {
	query
	update    // what the browser lacks
	RedisName string
	Failure   string // why Redis cannot be read

	*snapshot           // nil if there is nothing to show
	counts    *snapshot // the source of all but the lines: snapshot, or the one of 48 hours

	Gone      bool // no row has one of the IDs to open
	Listed    int  // how many lines the page has
	MoreLines bool // more match than are listed
}

// lists returns the rows of the page. Without data it leaves out the lists that
// would show it, so that a browser keeps what it has.
func (p *page) lists(s *search) lists {
	all := make(lists)
	names := []string{"home", "notices"}
	if p.counts != nil {
		p.Gone = len(p.open) > 0
		all["service-rows"], all["chart"] = p.serviceRows(), p.counts.chart(p.Span, p.filter)
		all["messages"], all["lines"] = p.messageRows(), p.lineRows(s)
		names = append(names, "clock", "services-head", "services-notes", "activity-head", "common-head", "recent-head", "lines-notes", "reach")
	}
	for _, name := range names {
		if row := render(name, p); row != "" {
			all[name] = []string{row}
		} else {
			all[name] = nil
		}
	}
	return all
}

// opens reports whether a row is to be shown opened, and notes that one was found.
func (p *page) opens(id string) bool {
	found := slices.Contains(p.open, id)
	p.Gone = p.Gone && !found
	return found
}

func (p *page) serviceRows() []string {
	rows := make([]string, len(p.counts.all.services))
	for i, svc := range p.counts.all.services {
		if rows[i] = svc.html(); p.Name != "" && svc.Name == p.Name {
			rows[i] = render("service", serviceRow{svc.row.Service, true})
		}
	}
	return rows
}

func (p *page) lineRows(s *search) []string {
	newest, apart, more := s.run(p.snapshot, p.query)
	p.Listed, p.MoreLines = len(newest)+len(apart), more
	var rows []string
	for i, l := range slices.Concat(newest, apart) {
		r := lineRow{line: l, Open: p.opens(l.ID), Apart: i >= len(newest)}
		if svc := p.byName[l.Name]; svc != nil && slices.Contains(svc.oldest, l) {
			r.Earlier = l.earlier()
		}
		if r == (lineRow{line: l}) { // the usual case, which all pages share
			rows = append(rows, l.html())
		} else {
			rows = append(rows, render("line", r))
		}
	}
	return rows
}

// A reach is how far back the lines of a page go.
type reach struct {
	Oldest  *line // from here on no line is missing; nil if there are no lines
	Skipped int64 // how many earlier ones are no longer kept
}

// Reach ignores the text of the filter, which might have matched a line that was skipped.
func (p *page) Reach() (r reach) {
	var first *line
	for _, svc := range p.scope(p.Name).services {
		for _, l := range svc.oldest {
			if l.severity < p.Level {
				continue
			}
			r.Skipped += l.earlier()
			if l.earlier() > 0 && (r.Oldest == nil || l.at.After(r.Oldest.at)) {
				r.Oldest = l
			}
			if !l.Time.IsZero() && (first == nil || l.at.Before(first.at)) {
				first = l
			}
		}
	}
	if r.Oldest == nil {
		r.Oldest = first
	}
	return r
}

func (p *page) status() int {
	switch {
	case p.Failure != "":
		return http.StatusServiceUnavailable
	case p.Unknown():
		return http.StatusNotFound
	}
	return http.StatusOK
}

// title returns the text of the browser's tab.
func (p *page) title() string {
	title := "redislog"
	if p.Name != "" {
		title = brief(p.Name) + " · " + title
	}
	if p.Failure != "" {
		title = "Cannot reach Redis · " + title
	}
	return title
}

// Spans returns the spans that the reader can choose from.
func (*page) Spans() []*span { return []*span{hour, days} }

// Empty reports whether Redis holds no logs at all.
func (p *page) Empty() bool { return len(p.all.services) == 0 }

// Unknown reports whether no service has the name that is asked for.
func (p *page) Unknown() bool {
	return p.Name != "" && p.snapshot != nil && p.byName[p.Name] == nil
}

// Filtered reports whether the level or the text leaves anything out.
func (p *page) Filtered() bool { return p.Level > 0 || p.Text != "" }

// Behind returns how many services have logged since they were last read.
func (p *page) Behind() (n int) {
	for _, svc := range p.counts.scope(p.Name).services {
		if svc.behind {
			n++
		}
	}
	return n
}

// NameWidth returns the characters to leave for a line's service, in steps that the style sheet knows.
func (p *page) NameWidth() (width int) {
	const step, most = 4, 20
	if p.Name != "" {
		return 0
	}
	for _, svc := range p.all.services {
		width = max(width, utf8.RuneCountInString(svc.Name))
	}
	return min((width+step-1)/step*step, most)
}

// List returns the rows of a list.
func (p *page) List(name string) template.HTML {
	var b strings.Builder
	for _, piece := range p.Lists[name] {
		b.WriteString(piece.Row)
	}
	return template.HTML(b.String())
}
