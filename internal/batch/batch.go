// Package batch adds up the records of one severity between two writes. Any
// number of them reduce to the newest lines and a count for each message and cause.
package batch

import (
	"iter"
	"strings"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/line"
)

// exampleBytes is the most that a batch holds of examples for the messages of
// an hour, and for its causes. One that finds no room gets its example when it next comes.
const exampleBytes = 256 << 10

// What a batch may hold while Redis is not taking it.
const (
	backlogLineBytes    = 1 << 20
	backlogExampleBytes = 32 << 10
)

// spareBytes is the most that an emptied line keeps for the next one.
const spareBytes = 512

// A Batch is not safe for concurrent use, except that TakeBuffered may run beside
// the methods that only read.
type Batch struct {
	records      uint64
	buffered     uint64 // records added as buffered, superseded ones included
	lines        ring
	tallies      []*Tally
	spare        *Tally
	exampleLimit int
}

// New returns an empty batch that keeps the newest limit lines.
func New(limit int) *Batch {
	return &Batch{lines: ring{limit: limit}, exampleLimit: exampleBytes}
}

// Len returns the number of records added.
func (b *Batch) Len() uint64 { return b.records }

// Add lists and counts r, and copies what it keeps of it. A buffered line is one that
// exists nowhere else: its caller has neither waited for it nor written it to the fallback.
func (b *Batch) Add(r *Record, buffered bool) {
	b.records++
	if buffered {
		b.buffered++
	}
	b.lines.push(&r.Line, buffered)

	t, minute := b.tally(r.Minute.Hour()), int(r.Minute%60)
	t.Records++
	t.Minutes.Add(minute, 1)
	message := t.Messages.count(r.Message)
	if message == nil {
		message = t.Messages.insert(strings.Clone(r.Message), &r.Line, b.exampleLimit)
		defer b.limitHours()
	}
	message.addMinute(minute)
	if r.Origin != "" {
		if cause := (details.Cause{Message: ID(message), Text: r.cause, Origin: r.Origin}); t.Causes.count(cause) == nil {
			cause.Text = strings.Clone(cause.Text)
			t.Causes.insert(cause, &r.Line, b.exampleLimit)
		}
	}
}

// Shed forgets the oldest lines and most examples, as far as it
// takes to keep a backlog small. The counts are untouched. If newer is not nil,
// it is the batch that follows b, and its lines come first.
func (b *Batch) Shed(newer *Batch) {
	if b.exampleLimit != backlogExampleBytes {
		b.exampleLimit = backlogExampleBytes
		for _, t := range b.tallies {
			t.Messages.shedExamples(b.exampleLimit)
			t.Causes.shedExamples(b.exampleLimit)
		}
	}
	room := backlogLineBytes
	if newer != nil {
		room -= newer.lines.bytes
	}
	for b.lines.bytes > room && b.lines.size > 1 {
		b.lines.pop().Clear(0)
	}
}

// Lines yields the lines that are kept, oldest first.
func (b *Batch) Lines() iter.Seq[*line.Line] {
	return func(yield func(*line.Line) bool) {
		for n := range b.lines.size {
			if !yield(&b.lines.at(n).Line) {
				return
			}
		}
	}
}

// TakeBuffered offers take the buffered lines, oldest first, and returns how many it has
// refused or have been superseded. The lines stay in the batch, no longer buffered.
func (b *Batch) TakeBuffered(take func(*line.Line) bool) (superseded uint64) {
	for n := 0; n < b.lines.size && b.buffered > 0; n++ {
		s := b.lines.at(n)
		if s.buffered && take(&s.Line) {
			b.buffered--
		}
		s.buffered = false
	}
	superseded, b.buffered = b.buffered, 0
	return superseded
}

// Reset empties b, and keeps its memory for the next records.
func (b *Batch) Reset() {
	b.lines.reset()
	if len(b.tallies) > 0 {
		b.spare = b.tallies[0]
		b.spare.reset()
	}
	clear(b.tallies)
	b.records, b.buffered, b.tallies, b.exampleLimit = 0, 0, b.tallies[:0], exampleBytes
}
