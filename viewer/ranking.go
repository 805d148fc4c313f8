package viewer

import "slices"

const (
	maxMessages = 12 // of each severity, and as many again that have just come or risen
	maxListed   = 200
	staleTitle  = "stale"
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
	matched := make([][]*message, len(severities)+1) // the stale ones first
	for _, m := range p.counts.rowsOf(p.Name).messages {
		if !matches(&m.subject) {
			continue
		}
		i := m.severity + 1
		if m.Stale {
			i = 0
		}
		matched[i] = append(matched[i], m)
	}
	var rows []string
	for sev := critical; sev >= debug; sev-- {
		rows = append(rows, p.groupRows(sev.String(), matched[sev+1])...)
	}
	if len(rows) == 0 && p.Behind() == 0 {
		rows = append(rows, render("no-messages", p))
	}
	return append(rows, p.groupRows(staleTitle, matched[0])...)
}

func (p *page) groupRows(title string, messages []*message) []string {
	if len(messages) == 0 {
		return nil
	}
	g := group{Title: title, Expanded: p.more == title}
	g.Cut = slices.ContainsFunc(p.counts.covered(p.Name), func(svc *service) bool { return svc.cut })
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
