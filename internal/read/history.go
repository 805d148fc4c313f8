package read

import (
	"cmp"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/details"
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
		for m, n := range minutes {
			counts[min(start+m, len(counts)-1)] += int64(n) // a writer's clock may be fast
		}
	}
}

// lastHour returns the last 60 of a window's counts.
func lastHour(counts []int64) []int64 { return counts[len(counts)-60:] }

// A life is when a name was logging, at any severity.
type life struct {
	active      []bool         // by minute of the window
	began       details.Minute // it had logged by then
	established bool           // it has a set of an earlier hour
}

// A history joins the sets and the details of one name and severity. It has two
// tallies when both forms of key are in use.
type history struct {
	window
	*life
	tallies []*tally
	summary *details.Summary
	minutes []int64 // of all messages, by minute of the window

	periods     []*period // newest first
	messages    map[int64]*message
	hasPatterns bool
}

// A period is one hour of a history.
type period struct {
	hour     schema.Hour
	details  *details.Hour   // empty if there are none
	counts   map[int64]int64 // in its sets, by message; nil if it has none
	counted  int64           // the sum of those
	itemised int64           // how many of the details' records have a known message
	inLast   bool            // its only set is :last
	pruned   bool
	slack    int64

	causes map[int64][]details.Cause // by message; made when first needed
}

// A message is one that was counted.
type message struct {
	id        int64
	text      string
	pattern   string
	exampleIn *tally // the stream whose current set has it
}

// historiesOf returns a history for each name and severity of tallies, which are in
// that order. Only from the hour from do they know the messages of every period.
func historiesOf(tallies []*tally, w window, from schema.Hour) []*history {
	var histories []*history
	var h *history
	for _, t := range tallies {
		if h == nil || h.name() != t.Name {
			h = &history{window: w, life: &life{active: make([]bool, w.len()), began: w.last}}
			histories = append(histories, h)
		} else if h.severity() != t.Severity {
			h = &history{window: w, life: h.life}
			histories = append(histories, h)
		}
		h.tallies = append(h.tallies, t)
	}
	for _, h := range histories {
		h.addDetails(from)
		for _, t := range h.tallies {
			h.addSets(t)
		}
	}
	return histories
}

func (h *history) name() string  { return h.tallies[0].Name }
func (h *history) severity() int { return h.tallies[0].Severity }

// selected reports whether h was asked for. If not, it only tells when its name was logging.
func (h *history) selected() bool { return h.tallies[0].wantCurrent }

func (h *history) addDetails(from schema.Hour) {
	var elements []string
	for _, t := range h.tallies {
		if elements = append(elements, t.details...); t.sets[0].hour != schema.NoHour {
			from = min(from, t.sets[0].hour)
		}
	}
	if !h.selected() {
		from = h.hour + 1
	}
	h.summary, h.minutes = details.Sum(elements, from), make([]int64, h.len())
	h.messages = make(map[int64]*message)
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

func (h *history) message(id int64, text string) *message {
	if h.messages[id] == nil {
		h.messages[id] = &message{id: id, text: text}
	}
	return h.messages[id]
}

var noDetails = new(details.Hour)

// period returns the period of hour, starting it if need be.
func (h *history) period(hour schema.Hour) *period {
	i, found := slices.BinarySearchFunc(h.periods, hour, func(p *period, hour schema.Hour) int { return cmp.Compare(hour, p.hour) })
	if !found {
		h.periods = slices.Insert(h.periods, i, &period{hour: hour, details: noDetails})
	}
	return h.periods[i]
}

var emptyMessageID = schema.ID("")

// messagesIn returns the messages that came in periods, as far as their texts are known.
func (h *history) messagesIn(periods []*period) []*message {
	for _, p := range periods {
		for id := range p.details.Messages {
			if text, ok := h.summary.Texts[id]; ok || id == emptyMessageID {
				h.message(id, text)
			}
		}
	}
	messages := make([]*message, 0, len(h.messages))
	for _, m := range h.messages {
		if slices.ContainsFunc(periods, func(p *period) bool { return p.count(m) > 0 }) {
			messages = append(messages, m)
		}
	}
	return messages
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
	d := p.detailsOf(m)
	return d.Missed > 0 || d.Count == 0 && p.itemised < int64(p.details.Total)
}

// isKept reports whether p is within the hours that are kept: the details drop an hour late.
func (h *history) isKept(p *period) bool {
	return p.hour <= h.hour && p.hour >= h.hour-details.HistoryHours && (p.counts != nil || p.hour >= h.summary.Oldest(h.hour))
}
