package details

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// What a merge keeps.
const (
	detailedHours = 2

	// In each detailed hour:
	ExactCauses   = 500    // combinations
	minuteCounts  = 12_000 // all the minutes of 200 messages, or more of rarer ones
	namedMessages = 100    // any other brings its text again before it can pass them

	historyMessages = 20        // of each earlier hour
	exampleBytes    = 256 << 10 // shared by all causes
)

// Merge returns fewer elements that say what the given ones do, less what is too old or too rare to keep.
func Merge(elements []string, now Minute) [][]byte {
	s := Sum(elements, schema.NoHour)
	e := Encoder{Retention: s.Retention, allLarge: true}
	s.encodeSeen(&e, now)
	causes := make(map[int64]bool)
	for i, h := range s.Hours {
		switch {
		case i < detailedHours:
			s.encodeDetailed(&e, h, causes)
		case h.Hour >= s.Oldest(now.Hour()):
			s.encodeEarlier(&e, h)
		}
	}
	limit := exampleBytes / max(len(causes), 1)
	for id := range causes {
		if example := s.examples[id]; len(example) > limit {
			e.Example(id, string(line.Cut([]byte(example), limit)))
		} else if example != "" {
			e.Example(id, example)
		}
	}
	return e.Elements()
}

func (s *Summary) encodeSeen(e *Encoder, now Minute) {
	type sighting struct {
		id int64
		Span
	}
	var seen []sighting
	for id, span := range s.Seen {
		if now-span.Last <= Minute(s.Retention/time.Minute) {
			seen = append(seen, sighting{id, span})
		}
	}
	if len(seen) > schema.MaxElements {
		// Within a minute the longest known stay, so that a flood of one-off messages takes no regular's place.
		slices.SortFunc(seen, func(a, b sighting) int { return cmp.Or(int(b.Last-a.Last), int(a.First-b.First)) })
		seen, s.Forgotten = seen[:schema.MaxElements], max(s.Forgotten, seen[schema.MaxElements].Last)
	}
	e.begin()
	e.buf = appendNumbers(append(e.buf, tagForgotten), uint64(s.Forgotten))
	for _, m := range seen {
		e.begin()
		e.buf = appendNumbers(appendID(append(e.buf, tagSeen), m.id), uint64(m.First), uint64(m.Last-m.First))
	}
}

// encodeDetailed encodes h, and adds the IDs of the causes that it keeps to causes.
func (s *Summary) encodeDetailed(e *Encoder, h *Hour, causes map[int64]bool) {
	messages, _, floor := schema.Prune(messagesOf(h), schema.ExactMessages, func(m idMessage) *schema.Score { return &m.Score })
	slices.SortFunc(messages, byCount)
	rest, restMinutes, room := h.Total, h.Minutes, minuteCounts
	for rank, m := range messages {
		if room <= 0 {
			m.Minutes = nil
		}
		if m.Minutes != nil {
			restMinutes.Subtract(m.Minutes)
			for _, n := range m.Minutes {
				room -= int(min(n, 1))
			}
		}
		text := ""
		if rank < namedMessages {
			text = s.takeText(m.id)
		}
		e.Message(h.Hour, m.id, text, m.Score, m.Minutes)
		rest -= m.Count
	}

	kept, _, causeFloor := schema.Prune(slices.Collect(maps.Keys(h.Causes)), ExactCauses, func(c Cause) *schema.Score { return h.Causes[c] })
	slices.SortFunc(kept, func(a, b Cause) int { return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(a.Text, b.Text)) })
	for _, c := range kept {
		e.Cause(h.Hour, c, *h.Causes[c])
		causes[CauseID(c.Message, c.Text)] = true
	}
	// Last, so that the floors apply only to what comes after the merge.
	e.rest(h.Hour, rest, &restMinutes, max(h.Floor, floor), max(h.CauseFloor, causeFloor))
}

func (s *Summary) encodeEarlier(e *Encoder, h *Hour) {
	messages := messagesOf(h)
	slices.SortFunc(messages, byCount)
	rest, floor := h.Total, h.Floor
	for rank, m := range messages {
		if rank < historyMessages {
			e.Message(h.Hour, m.id, s.takeText(m.id), m.Score, nil)
			rest -= m.Count
		} else {
			floor = max(floor, m.Count+m.Missed)
		}
	}
	e.rest(h.Hour, rest, nil, floor, 0)
}

// takeText returns a message's text the first time that it is asked: once in a list is enough.
func (s *Summary) takeText(id int64) string {
	text := s.Texts[id]
	delete(s.Texts, id)
	return text
}

type idMessage struct {
	id int64
	*Message
}

func messagesOf(h *Hour) []idMessage {
	messages := make([]idMessage, 0, len(h.Messages))
	for id, m := range h.Messages {
		messages = append(messages, idMessage{id, m})
	}
	return messages
}

func byCount(a, b idMessage) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.id, b.id))
}

// Subtract takes away the records of part.
func (m *Minutes) Subtract(part *Minutes) {
	for minute, n := range part {
		m[minute] -= n
	}
}
