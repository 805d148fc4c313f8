package details

import (
	"encoding/binary"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

// An element is the version, the retention in hours, and items that each begin
// with one of these tags. A number is a uvarint, a text is its length and its
// bytes, an ID is 7 bytes, low first, and minutes are a bit for each minute that
// has a count and then those counts.
const (
	version = 1

	tagHour      = 'H' // the hour of the items that follow
	tagMessage   = 'M' // ID, text, count, missed, minutes
	tagCause     = 'C' // message ID, text: the cause of the origins that follow
	tagOrigin    = 'O' // text, count, missed
	tagRest      = 'R' // count, minutes, floor, cause floor: what was pruned
	tagExample   = 'E' // cause ID, line
	tagSeen      = 'S' // ID, first minute, minutes from then to the last
	tagForgotten = 'F' // minute

	idBytes = 7
	idMask  = 1<<52 - 1
)

// An element is closed once it has so many bytes. The first few of a write are small, so
// that the length of a list says roughly how much is waiting to be merged.
const (
	smallElement  = 700
	smallElements = 16
	largeElement  = 7000 // with one more item, it still fits 8 KB
)

// An Encoder makes elements. The counts that it is given add to those of earlier elements.
type Encoder struct {
	Retention time.Duration

	allLarge bool
	elements [][]byte
	buf      []byte
	hour     schema.Hour // of the latest item in buf
	cause    Cause       // likewise; its Message is negative if there is none
}

// Message adds a message's count in one hour. The minutes may be nil.
func (e *Encoder) Message(h schema.Hour, id int64, text string, score schema.Score, minutes *Minutes) {
	e.beginIn(h)
	e.buf = appendText(appendID(append(e.buf, tagMessage), id), cutText(text))
	e.buf = appendMinutes(appendNumbers(e.buf, score.Count, score.Missed), minutes)
}

// Cause adds a combination's count in one hour.
func (e *Encoder) Cause(h schema.Hour, c Cause, score schema.Score) {
	e.beginIn(h)
	if c.Message != e.cause.Message || c.Text != e.cause.Text {
		e.buf, e.cause = appendText(appendID(append(e.buf, tagCause), c.Message), c.Text), c
	}
	e.buf = appendNumbers(appendText(append(e.buf, tagOrigin), c.Origin), score.Count, score.Missed)
}

// Rest adds records of one hour whose messages are no longer known.
func (e *Encoder) Rest(h schema.Hour, count uint64, minutes *Minutes) {
	e.rest(h, count, minutes, 0, 0)
}

func (e *Encoder) rest(h schema.Hour, count uint64, minutes *Minutes, floor, causeFloor uint64) {
	e.beginIn(h)
	e.buf = appendMinutes(appendNumbers(append(e.buf, tagRest), count), minutes)
	e.buf = appendNumbers(e.buf, floor, causeFloor)
}

// Example replaces the example of a [CauseID]. It is at most schema.MaxExampleBytes long.
func (e *Encoder) Example(id int64, line string) {
	e.begin()
	e.buf = appendText(appendID(append(e.buf, tagExample), id), line)
}

// Elements returns what has been encoded.
func (e *Encoder) Elements() [][]byte {
	if e.buf != nil {
		e.elements, e.buf = append(e.elements, e.buf), nil
	}
	return e.elements
}

// begin makes sure that there is an element with room for an item.
func (e *Encoder) begin() {
	if small := !e.allLarge && len(e.elements) < smallElements; len(e.buf) >= largeElement || small && len(e.buf) >= smallElement {
		e.Elements()
	}
	if e.buf == nil {
		e.buf = appendNumbers(make([]byte, 0, 128), version, uint64((e.Retention+time.Hour-1)/time.Hour))
		e.hour, e.cause = schema.NoHour, Cause{Message: -1}
	}
}

func (e *Encoder) beginIn(h schema.Hour) {
	if e.begin(); h != e.hour {
		e.buf, e.hour = appendNumbers(append(e.buf, tagHour), uint64(h)), h
	}
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(appendNumbers(b, uint64(len(text))), text...)
}

func appendID(b []byte, id int64) []byte {
	return binary.LittleEndian.AppendUint64(b, uint64(id))[:len(b)+idBytes]
}

func appendMinutes(b []byte, minutes *Minutes) []byte {
	if minutes == nil {
		return append(b, 0)
	}
	var present uint64
	for m, n := range minutes {
		if n > 0 {
			present |= 1 << m
		}
	}
	b = appendNumbers(b, present)
	for _, n := range minutes {
		if n > 0 {
			b = binary.AppendUvarint(b, uint64(n))
		}
	}
	return b
}
