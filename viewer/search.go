package viewer

import "slices"

const (
	maxLines = 200
	maxHeld  = 1000 // as many as the script keeps
)

// A search finds the lines of one page, poll after poll. Redis may keep a busy
// service's lines for only seconds, so a line that the page has shown is still
// found by a text, by its ID, or while paused.
type search struct {
	filter filter
	serial int64   // the lines with a serial up to this have been tried with filter
	found  []*line // the last result
	held   []*line // what the page has kept while it is read or paused
}

// run returns the newest lines that q selects, then any other lines that q opens,
// and whether it selects more than are listed.
func (s *search) run(snap *snapshot, q query) (listed, apart []*line, more bool) {
	matches := q.matcher()
	var tried int64
	if q.Text != "" && q.filter == s.filter && snap.serial >= s.serial {
		tried = s.serial
	}
	var newest []*line // one more than is listed, to tell whether there are more
	stored := snap.scope(q.Name).lines
	for _, l := range stored {
		if l.serial > tried && matches(&l.subject) {
			if newest = append(newest, l); len(newest) > maxLines {
				break
			}
		}
	}
	shown := slices.Concat(s.found, s.held)
	if q.Text != "" || q.paused != 0 {
		newest = union(newest, shown, func(l *line) bool { return matches(&l.subject) })
		newest = newest[:min(len(newest), maxLines+1)]
	}
	listed = newest[:min(len(newest), maxLines)]
	if len(q.open) > 0 {
		isApart := func(l *line) bool {
			return slices.Contains(q.open, l.ID) && !slices.ContainsFunc(listed, func(m *line) bool { return m.ID == l.ID })
		}
		apart = union(union(nil, stored, isApart), shown, isApart)
	}

	switch {
	case !q.reading && q.paused == 0:
		s.held = nil
	case len(s.held) < maxHeld:
		s.held = union(s.held, s.found, func(*line) bool { return true })
	}
	s.filter, s.serial, s.found = q.filter, snap.serial, slices.Concat(newest, apart)
	return listed, apart, len(newest) > maxLines
}

// union adds to lines those of others that are wanted and not there yet, and sorts them.
func union(lines, others []*line, wanted func(*line) bool) []*line {
	has := make(map[string]bool, len(lines))
	for _, l := range lines {
		has[l.ID] = true
	}
	for _, l := range others {
		if wanted(l) && !has[l.ID] {
			lines, has[l.ID] = append(lines, l), true
		}
	}
	slices.SortFunc(lines, newestFirst)
	return lines
}
