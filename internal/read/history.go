package read

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/schema"
)

// A window is the minutes of the hour before now and of this one so far.
type window struct {
	now         time.Time
	hour        schema.Hour
	first, last details.Minute
}

func windowAt(now time.Time) window {
	hour := schema.HourOf(now)
	return window{now, hour, details.MinuteOf((hour - 1).Start()), details.MinuteOf(now)}
}

func (w window) len() int { return int(w.last-w.first) + 1 }

// add adds the minutes of hour to counts, which has one for each minute of w.
func (w window) add(counts []int64, hour schema.Hour, minutes *details.Minutes) {
	if start := int(hour-w.hour+1) * 60; minutes != nil && (start == 0 || start == 60) {
		past := counts[start:min(start+len(minutes), len(counts))]
		for m := range past {
			past[m] += int64(minutes[m])
		}
		past[len(past)-1] += sum(minutes[len(past):]) // a writer's clock may be fast
	}
}

// lastHour returns the last 60 of a window's counts.
func lastHour(counts []int64) []int64 { return counts[len(counts)-60:] }

// An uptime is when a name was logging, at any severity.
type uptime struct {
	active      []bool         // by minute of the window
	began       details.Minute // the first in which it is known to have logged
	established bool           // it has a set of an earlier hour
}

// A history joins the sets and the details of one name and severity. It adds
// up both forms of key, if both are in use.
type history struct {
	window
	*uptime
	stream  *Stream
	records int64
	summary *details.Summary
	minutes []int64 // of all messages, by minute of the window

	periods     []*period // newest first
	messages    []*message
	byID        map[int64]*message
	hasPatterns bool
	sample      *sample // made when first needed
	scratch     []int64 // for Row.byMinute
}

// A period is one hour of a history.
type period struct {
	hour     schema.Hour
	details  *details.Hour   // empty if there are none
	counts   map[int64]int64 // in its sets, by message; nil if it has none
	counted  int64           // the sum of those
	itemised int64           // how many of the details' records have a known message
	inLast   bool            // its only set is :last
	pruned   bool            // a set had too many messages
	slack    int64           // the most that a count in its sets can be understated

	causes map[int64][]details.Cause // by message; made when first needed
}

// A message is one that was counted.
type message struct {
	id        int64
	text      string
	pattern   string
	exampleIn *tally // the stream whose current set has it
}

// historiesOf returns a history for each selected severity among the tallies of one name.
// To save time, the details of hours before from give only their totals.
func historiesOf(tallies []*tally, w window, from schema.Hour) (selected []*history) {
	up := &uptime{active: make([]bool, w.len()), began: w.last}
	for _, forms := range runs(tallies, func(t *tally) int { return t.Severity }) {
		h := &history{window: w, uptime: up, stream: forms[0].Stream}
		h.addDetails(forms, from)
		for _, t := range forms {
			h.addSets(t)
		}
		if forms[0].wantSets > 0 { // any other only adds to the uptime
			h.addTexts()
			selected = append(selected, h)
		}
	}
	return selected
}

// runs divides tallies wherever their key changes.
func runs[Key comparable](tallies []*tally, key func(*tally) Key) (all [][]*tally) {
	for i, t := range tallies {
		if i == 0 || key(t) != key(tallies[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], t)
	}
	return all
}

func (h *history) addDetails(tallies []*tally, from schema.Hour) {
	var elements []string
	for _, t := range tallies {
		if elements = append(elements, t.details...); t.sets[0].hour != schema.NoHour {
			from = min(from, t.sets[0].hour)
		}
	}
	if tallies[0].wantSets == 0 {
		from = h.hour + 1
	}
	h.summary, h.minutes = details.Sum(elements, from), make([]int64, h.len())
	h.byID = make(map[int64]*message, len(tallies[0].sets[0].counts))
	for _, hour := range h.summary.Hours {
		p := h.period(hour.Hour)
		p.details = hour
		for _, m := range hour.Messages {
			p.itemised += int64(m.Count)
		}
		h.add(h.minutes, hour.Hour, &hour.Minutes)
	}
	for m, n := range h.minutes {
		h.active[m] = h.active[m] || n > 0
	}
	for _, span := range h.summary.Seen {
		h.began = min(h.began, span.First)
	}
}

func (h *history) addSets(t *tally) {
	h.records += t.records
	for slot, s := range t.sets {
		if s.hour != schema.NoHour && s.hour < h.hour {
			h.established, h.began = true, min(h.began, details.MinuteOf((s.hour+1).Start())-1)
		}
		if len(s.counts) == 0 {
			continue
		}
		p := h.period(s.countsIn(h.hour))
		if p.counts == nil {
			p.counts, p.inLast = make(map[int64]int64, len(s.counts)), true
		}
		p.counted, p.slack = p.counted+s.total, p.slack+s.slack
		p.pruned, p.inLast = p.pruned || s.pruned, p.inLast && slot == 1
		for _, c := range s.counts {
			m := h.message(schema.ID(c.message), c.message)
			if p.counts[m.id] += c.count; slot == 0 {
				m.exampleIn = t
			}
		}
	}
}

// addTexts adds the messages that only the details have. Their texts may be cut.
func (h *history) addTexts() {
	for id, text := range h.summary.Texts {
		h.message(id, text)
	}
	if _, ok := h.summary.Seen[schema.ID("")]; ok {
		h.message(schema.ID(""), "")
	}
}

func (h *history) message(id int64, text string) *message {
	m := h.byID[id]
	if m == nil {
		m = &message{id: id, text: text}
		h.byID[id], h.messages = m, append(h.messages, m)
	}
	return m
}

var noDetails = new(details.Hour)

// find returns where the period of hour is, or would be.
func (h *history) find(hour schema.Hour) (i int, found bool) {
	return slices.BinarySearchFunc(h.periods, hour, func(p *period, hour schema.Hour) int { return cmp.Compare(hour, p.hour) })
}

// period returns the period of hour, starting it if need be.
func (h *history) period(hour schema.Hour) *period {
	i, found := h.find(hour)
	if !found {
		h.periods = slices.Insert(h.periods, i, &period{hour: hour, details: noDetails})
	}
	return h.periods[i]
}

// lastTwoHours returns the periods of the window.
func (h *history) lastTwoHours() []*period {
	start, _ := h.find(h.hour)
	end, _ := h.find(h.hour - 2)
	return h.periods[start:end]
}

// detailsOf returns what the details have of m, which may be nothing.
func (p *period) detailsOf(m *message) details.Message {
	if d := p.details.Messages[m.id]; d != nil {
		return *d
	}
	return details.Message{}
}

// Neither the sets nor the details overstate, so the higher figure is the better one.

func (p *period) count(m *message) int64 { return max(p.counts[m.id], int64(p.detailsOf(m).Count)) }
func (p *period) total() int64           { return max(p.counted, int64(p.details.Total)) }

// isShort reports whether p's sets hold fewer records than were logged, as after an eviction.
func (p *period) isShort() bool { return p.pruned || p.counted < int64(p.details.Total) }

// lacksDetails reports whether p has records from a writer that keeps no details.
func (p *period) lacksDetails() bool { return p.counted > int64(p.details.Total) }

// mayUnderstate reports whether m may have come more often in p than it was counted.
func (h *history) mayUnderstate(p *period, m *message) bool {
	if p.counts != nil || p.hour >= h.hour-1 {
		return p.isShort()
	}
	// The sets are gone, and the details keep only the most common messages.
	if d := p.detailsOf(m); d.Count > 0 {
		return d.Missed > 0
	}
	span, seen := h.summary.Seen[m.id]
	outside := seen && (p.hour > span.Last.Hour() || p.hour < span.First.Hour() && p.hour > h.summary.Forgotten.Hour())
	return p.itemised < int64(p.details.Total) && !outside
}

// isKept reports whether p is recent enough to be shown. Older hours stay in the details until their next merge.
func (h *history) isKept(p *period) bool {
	return p.hour <= h.hour && p.hour >= h.hour-details.HistoryHours && (p.counts != nil || p.hour >= h.summary.Oldest(h.hour))
}

// findPatterns gives every message its pattern, once.
func (h *history) findPatterns() {
	if h.hasPatterns {
		return
	}
	h.hasPatterns = true
	texts := make([]string, len(h.messages))
	for i, m := range h.messages {
		texts[i] = m.text
	}
	for i, pattern := range mask.Patterns(texts) {
		h.messages[i].pattern = pattern
	}
}

func (h *history) activity() Activity {
	a := Activity{Stream: h.stream, Records: h.records, Minutes: lastHour(h.minutes), Hours: make([]int64, details.HistoryHours+1)}
	for _, p := range h.periods {
		if h.isKept(p) {
			a.Hours[details.HistoryHours-(h.hour-p.hour)] = p.total()
		}
	}
	return a
}
