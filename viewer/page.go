package viewer

import (
	"fmt"
	"slices"
	"time"
)

const (
	maxLines    = 200
	maxMessages = 12 // of each severity, and as many again that are new or surging
)

// A page is the part of a snapshot that a query selects, as the template shows it.
type page struct {
	filter
	Open string // the ID of the row to show opened

	At      time.Time // zero if Redis has never answered
	Failure string
	Unknown bool // no service has the name
	Gone    bool // no row has the ID in Open
	Partial bool // there may be more services
	Behind  int  // services that have logged since they were last read
	Cut     bool // Redis holds more messages than were read

	Services     []*service
	Groups       []*group // the worst severity first, and then the stale counts
	Lines        []*line
	MatchedLines int64
	LowerBounds  bool // some count on the page is one
}

// A group is the ranking of one severity, or of all stale counts.
type group struct {
	Title string
	Bars  []bar
	More  int64 // messages left out

	scale int64 // the count that fills a bar
}

// A bar is a message and the group that it is drawn in.
type bar struct {
	*message
	group *group
}

func newPage(s snapshot, q query) *page {
	p := &page{
		filter: q.filter, Open: q.open,
		At: s.at, Failure: s.failure, Partial: s.partial, Services: s.services,
		Unknown: q.Name != "" && s.failure == "", Gone: q.open != "" && s.failure == "",
	}
	for _, svc := range s.services {
		for _, total := range svc.Totals {
			p.LowerBounds = p.LowerBounds || total.LowerBound
		}
		if q.covers(svc.Name) {
			p.Unknown, p.Cut = false, p.Cut || svc.cut
			if svc.changed() {
				p.Behind++
			}
		}
	}
	matches := q.matcher()
	p.addLines(s.lines, matches)
	p.addMessages(s, matches)
	return p
}

func (p *page) addLines(lines []*line, matches func(*row) bool) {
	for _, l := range lines {
		if matches(&l.row) {
			p.MatchedLines++
			if p.opens(&l.row) || len(p.Lines) < maxLines {
				p.Lines = append(p.Lines, l)
			}
		}
	}
}

// addMessages ranks each severity apart, so that routine messages cannot bury an error.
func (p *page) addMessages(s snapshot, matches func(*row) bool) {
	for sev := critical; sev >= debug; sev-- {
		p.addGroup(sev.String(), s.messages, func(r *row) bool { return r.severity == sev && matches(r) })
	}
	p.addGroup("stale", s.stale, matches)
}

func (p *page) addGroup(title string, messages []*message, matches func(*row) bool) {
	g := &group{Title: title}
	for _, m := range messages {
		if !matches(&m.row) {
			continue
		}
		room := maxMessages
		if m.New || m.Surging() {
			room *= 2
		}
		if !p.opens(&m.row) && len(g.Bars) >= room {
			g.More++
			continue
		}
		g.Bars, g.scale = append(g.Bars, bar{m, g}), max(g.scale, m.Count, m.Previous)
		p.LowerBounds = p.LowerBounds || m.LowerBound || m.PreviousLowerBound
	}
	if len(g.Bars) > 0 {
		p.Groups = append(p.Groups, g)
	}
}

// opens reports whether r is the row to show opened, and notes that it was found.
func (p *page) opens(r *row) bool {
	p.Gone = p.Gone && r.ID != p.Open
	return r.ID == p.Open
}

// Filtered reports whether the level or the text leaves anything out.
func (p *page) Filtered() bool { return p.Level != debug || p.Text != "" }

// Quiet reports whether nothing that the page selects was counted this hour.
func (p *page) Quiet() bool {
	return !slices.ContainsFunc(p.Groups, func(g *group) bool {
		return slices.ContainsFunc(g.Bars, func(b bar) bool { return !b.Stale && b.Count > 0 })
	})
}

// Severities returns their names, mildest first.
func (*page) Severities() []string { return severities }

// Ago returns how long ago t was. It goes on counting while Redis is out of reach.
func (*page) Ago(t time.Time) string { return ago(time.Since(t)) }

// Width returns the length of a bar of n, as a percentage that is visible unless n is zero.
func (b bar) Width(n int64) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprintf("%.1f%%", max(100*float64(n)/float64(b.group.scale), 1.5))
}

// Days returns the lines in runs of the same date, so that a row needs only its time.
func (p *page) Days() []day {
	var days []day
	for _, l := range p.Lines {
		date := l.at.UTC().Format(time.DateOnly)
		if len(days) == 0 || days[len(days)-1].Date != date {
			days = append(days, day{Date: date, Known: !l.at.IsZero(), Today: date == p.At.UTC().Format(time.DateOnly)})
		}
		last := &days[len(days)-1]
		last.Lines = append(last.Lines, l)
	}
	return days
}

type day struct {
	Date         string
	Known, Today bool
	Lines        []*line
}
