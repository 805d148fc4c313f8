package viewer

import (
	"slices"

	"github.com/redislog/redislog/internal/show"
)

const (
	maxMessages = 12 // of each severity, and as many again that have just come or risen
	maxListed   = 200
	staleGroup  = "stale"
)

// A group is the ranking of one severity, or of all stale counts.
type group struct {
	Title    string
	More     int64 // messages left out
	Cut      bool  // Redis holds more than were read
	Expanded bool
}

// messageRows ranks each severity apart, so that routine messages cannot bury an error.
func (p *page) messageRows() []string {
	matches := p.matcher()
	current, stale := make([][]*message, len(show.Severities)), []*message(nil)
	for _, m := range p.counts.scope(p.Name).messages {
		if !matches(&m.subject) {
			continue
		}
		if m.Stale {
			stale = append(stale, m)
		} else {
			current[m.severity] = append(current[m.severity], m)
		}
	}
	var rows []string
	for i, severity := range slices.Backward(show.Severities) {
		rows = append(rows, p.groupRows(severity.Name, current[i])...)
	}
	if len(rows) == 0 && p.Behind() == 0 {
		rows = append(rows, render("no-messages", p))
	}
	return append(rows, p.groupRows(staleGroup, stale)...)
}

func (p *page) groupRows(title string, messages []*message) []string {
	if len(messages) == 0 {
		return nil
	}
	g := group{Title: title, Expanded: p.more == title}
	g.Cut = slices.ContainsFunc(p.counts.scope(p.Name).services, func(svc *service) bool { return svc.cut })
	room := maxMessages
	if g.Expanded {
		room = maxListed
	}
	// What has just begun is rare so far, and would wait behind all the rest.
	news := slices.DeleteFunc(slices.Clone(messages[min(room, len(messages)):]), func(m *message) bool { return m.began().IsZero() })
	slices.SortStableFunc(news, func(a, b *message) int { return b.began().Compare(a.began()) })
	news = news[:min(len(news), maxMessages)]

	rows := []string{render("group", g)}
	for i, m := range messages {
		switch {
		case p.opens(m.ID):
			rows = append(rows, m.opened())
		case i < room || slices.Contains(news, m):
			rows = append(rows, m.closed())
		default:
			g.More++
		}
	}
	if g.More > 0 || g.Expanded {
		rows = append(rows, render("more-messages", g))
	}
	return rows
}
