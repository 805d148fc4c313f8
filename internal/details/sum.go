package details

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

// maxNumber keeps damaged data from overflowing a sum or a time.
const maxNumber = 1 << 50

// Sum adds up a list's elements, given oldest first, as LRANGE returns them. To
// save time it gives the hours before from no Messages and no Causes: pass
// schema.NoHour for all. It stops reading an element where that is malformed.
//
// A list keeps hours past their time until it is next merged: see [Summary.Oldest].
func Sum(elements []string, from schema.Hour) *Summary {
	s := &Summary{Seen: make(map[int64]Span), Texts: make(map[int64]string), examples: make(map[int64]string)}
	for _, element := range elements {
		d := decoder{rest: element}
		if d.number() == version {
			s.Retention = time.Duration(min(d.number(), uint64(math.MaxInt64/time.Hour))) * time.Hour
			s.add(&d, from)
		}
	}
	return s
}

// Oldest returns the oldest hour that is still kept in the hour now.
func (s *Summary) Oldest(now schema.Hour) schema.Hour {
	return now - schema.Hour(min(HistoryHours, s.Retention/time.Hour))
}

func (s *Summary) add(d *decoder, from schema.Hour) {
	var h *Hour
	var cause Cause
	for d.rest != "" {
		switch tag := d.number(); {
		case tag == tagHour:
			if hour := schema.Hour(d.number()); !d.failed {
				h = s.hour(hour)
			}
		case tag == tagExample:
			if id, line := d.id(), d.text(); !d.failed {
				s.examples[id] = line
			}
		case tag == tagSeen:
			if id, first, length := d.id(), Minute(d.number()), Minute(d.number()); !d.failed {
				s.see(id, Span{first, first + length})
			}
		case tag == tagForgotten:
			s.Forgotten = max(s.Forgotten, Minute(d.number()))
		case h == nil:
			return
		case tag == tagMessage:
			s.addMessage(d, h, h.Hour >= from)
		case tag == tagCause:
			cause.Message, cause.Text = d.id(), d.text()
		case tag == tagOrigin:
			cause.Origin = d.text()
			if score := d.score(); !d.failed && h.Hour >= from {
				h.addCause(cause, score)
			}
		case tag == tagRest:
			h.Total += d.number()
			d.addMinutes(d.uvarint(), &h.Minutes, nil)
			h.Floor, h.CauseFloor = max(h.Floor, d.number()), max(h.CauseFloor, d.number())
		default:
			return
		}
	}
}

// hour returns the details of h, starting them if need be.
func (s *Summary) hour(h schema.Hour) *Hour {
	i, found := slices.BinarySearchFunc(s.Hours, h, func(at *Hour, h schema.Hour) int { return cmp.Compare(h, at.Hour) })
	if !found {
		s.Hours = slices.Insert(s.Hours, i, &Hour{Hour: h})
	}
	return s.Hours[i]
}

func (s *Summary) addMessage(d *decoder, h *Hour, wanted bool) {
	id, text, score, present := d.id(), d.text(), d.score(), d.uvarint()
	if d.failed {
		return
	}
	if text != "" {
		s.Texts[id] = text
	}
	h.Total += score.Count
	var minutes *Minutes
	if wanted {
		m := h.Messages[id]
		if m == nil {
			if h.Messages == nil {
				h.Messages = make(map[int64]*Message)
			}
			m = &Message{Score: schema.Score{Missed: h.Floor + score.Missed}}
			h.Messages[id] = m
		}
		if m.Count += score.Count; present != 0 && m.Minutes == nil {
			m.Minutes = new(Minutes)
		}
		minutes = m.Minutes
	}
	if d.addMinutes(present, &h.Minutes, minutes); present != 0 && !d.failed {
		start := Minute(h.Hour * 60)
		s.see(id, Span{start + Minute(bits.TrailingZeros64(present)), start + Minute(bits.Len64(present)-1)})
	}
}

func (h *Hour) addCause(c Cause, score schema.Score) {
	if h.Causes == nil {
		h.Causes = make(map[Cause]*schema.Score)
	}
	if sum := h.Causes[c]; sum != nil {
		sum.Count += score.Count
	} else {
		h.Causes[c] = &schema.Score{Count: score.Count, Missed: h.CauseFloor + score.Missed}
	}
}

func (s *Summary) see(id int64, span Span) {
	if old, ok := s.Seen[id]; ok && span.First-old.Last <= Minute(s.Retention/time.Minute) {
		span = Span{min(span.First, old.First), max(span.Last, old.Last)}
	}
	s.Seen[id] = span
}

// A decoder reads one element. Once it has failed, it gives zeros.
type decoder struct {
	rest   string
	failed bool
}

func (d *decoder) take(n uint64) (taken string) {
	if n > uint64(len(d.rest)) {
		*d = decoder{failed: true}
		return ""
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) uvarint() (n uint64) {
	for i := range min(len(d.rest), 9) {
		if n |= uint64(d.rest[i]&0x7f) << (7 * i); d.rest[i] < 0x80 {
			d.rest = d.rest[i+1:]
			return n
		}
	}
	*d = decoder{failed: true}
	return 0
}

func (d *decoder) number() uint64      { return min(d.uvarint(), maxNumber) }
func (d *decoder) text() string        { return d.take(d.uvarint()) }
func (d *decoder) score() schema.Score { return schema.Score{Count: d.number(), Missed: d.number()} }

func (d *decoder) id() (id int64) {
	for i, b := range []byte(d.take(idBytes)) {
		id |= int64(b) << (8 * i)
	}
	return id
}

// addMinutes reads the count of each minute that is present, and adds it to total and, unless that is nil, to own.
func (d *decoder) addMinutes(present uint64, total, own *Minutes) {
	for present &= 1<<len(total) - 1; present != 0; present &= present - 1 {
		m, n := bits.TrailingZeros64(present), d.number()
		if total.Add(m, n); own != nil {
			own.Add(m, n)
		}
	}
}

// Add counts n more records in a minute, up to the most that it can hold.
func (m *Minutes) Add(minute int, n uint64) {
	m[minute] = uint32(min(uint64(m[minute])+n, math.MaxUint32))
}
