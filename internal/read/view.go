package read

import (
	"slices"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
)

// A view is the periods of a history that some rows count.
type view struct {
	*history
	current  []*period      // they make Count
	previous []*period      // the hour before, if the rows compare with it
	since    details.Minute // if not zero, Count is a sum from then on
	of       schema.Hour    // the rows' hour
}

// views returns the view of the present, and without since one more for each set
// that has not rotated because nothing has been logged for longer.
func (h *history) views(since details.Minute) []*view {
	views := []*view{{history: h, since: since, of: h.hour}}
	for _, p := range h.periods {
		switch present := views[0]; {
		case since != 0:
			if p.hour >= since.Hour() && h.isKept(p) {
				present.current = append(present.current, p)
			}
		case p.hour == h.hour:
			present.current = []*period{p}
		case p.hour == h.hour-1:
			present.previous = []*period{p}
		case p.hour == schema.NoHour && sum(h.minutes) > 0:
			// The set has lost its label, and the details already count its records.
		case p.counts != nil && !p.inLast:
			views = append(views, &view{history: h, current: []*period{p}, of: p.hour})
		}
	}
	return views
}

// counted returns those of messages that came in v.
func (v *view) counted(messages []*message) []*message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *message) bool {
		came := func(p *period) bool { return v.countSince(p, m) > 0 }
		return !slices.ContainsFunc(v.current, came) && !slices.ContainsFunc(v.previous, came)
	})
}

// countSince returns the count of m in p, less the records that are known to be too early.
func (v *view) countSince(p *period, m *message) int64 {
	n := p.count(m)
	if minutes := p.detailsOf(m).Minutes; minutes != nil && p.hour == v.since.Hour() {
		n -= sum(minutes[:v.since%60])
	}
	return n
}

// rowsOf returns a row for each of messages that came in v.
func (v *view) rowsOf(messages []*message) []*Row {
	messages = v.counted(messages)
	rows := make([]*Row, len(messages))
	for i, m := range messages {
		rows[i] = v.row(m.text, messages[i:i+1:i+1])
	}
	return rows
}

// fold returns a row for each pattern of messages that came in v. It is made as any
// other row, so its trend is that of the sum, earlier variants included.
func (v *view) fold(messages []*message) []*Row {
	v.findPatterns()
	byPattern := make(map[string][]*message)
	for _, m := range messages {
		byPattern[m.pattern] = append(byPattern[m.pattern], m)
	}
	rows := make([]*Row, 0, len(byPattern))
	for text, alike := range byPattern {
		counted := v.counted(alike)
		if len(counted) == 1 {
			text = counted[0].text
		}
		if len(counted) > 0 {
			rows = append(rows, v.row(text, alike))
		}
	}
	return weighed(rows)
}
