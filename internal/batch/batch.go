// Package batch adds up the records of one severity between two writes. Any
// number of them reduce to the newest lines and a count for each message.
package batch

import (
	"iter"
	"log/slog"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// exampleBytes is the most that a batch holds of rendered examples for each
// hour. A message that finds no room gets its example when it next comes.
const exampleBytes = 384 << 10

// What a batch may hold while Redis is not taking it.
const (
	backlogLineBytes    = 1 << 20
	backlogExampleBytes = 128 << 10 // for each hour
)

// A Record is one log call. It has either Text, or a Format that will render a
// slog.Record later. That one is passed beside it, which keeps it off the heap.
type Record struct {
	Hour    schema.Hour
	Message string // what is counted
	Text    string
	Format  *line.Format
}

func (r *Record) copyTo(l *line.Line, late *slog.Record) {
	l.Text, l.Format = r.Text, r.Format
	if late != nil {
		l.Record = *late
	}
}

// A Batch is not safe for concurrent use, except that TakeHeld may run beside
// the methods that only read.
type Batch struct {
	records      uint64
	held         uint64 // records added as held, superseded ones included
	lines        ring
	tallies      []*Tally
	spare        *Tally
	exampleLimit int // bytes for each tally
}

// New returns an empty batch that keeps the newest limit lines.
func New(limit int) *Batch {
	return &Batch{lines: ring{limit: limit}, exampleLimit: exampleBytes}
}

// Len returns the number of records added.
func (b *Batch) Len() uint64 { return b.records }

// Add lists and counts r. A held line is one that exists nowhere else: its
// caller has neither waited for it nor written it to the fallback.
func (b *Batch) Add(r *Record, late *slog.Record, held bool) {
	b.records++
	if held {
		b.held++
	}
	b.lines.push(r, late, held)
	if t := b.tally(r.Hour); !t.increment(r.Message) {
		t.insert(r, late, b.exampleLimit)
		b.limitHours()
	}
}

// Shed forgets the oldest lines and most examples, as far as it
// takes to keep a backlog small. The counts are untouched. If newer is not nil,
// it is the batch that follows b, and its lines come first.
func (b *Batch) Shed(newer *Batch) {
	if b.exampleLimit != backlogExampleBytes {
		b.exampleLimit = backlogExampleBytes
		for _, t := range b.tallies {
			t.shedExamples(b.exampleLimit)
		}
	}
	room := backlogLineBytes
	if newer != nil {
		room -= newer.lines.textBytes
	}
	for b.lines.textBytes > room && b.lines.size > 1 {
		b.lines.pop().Line = line.Line{}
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

// TakeHeld returns the held lines, oldest first, and how many more have been
// superseded. The lines stay in the batch, no longer held.
func (b *Batch) TakeHeld() (lines []line.Line, superseded uint64) {
	for n := range b.lines.size {
		if s := b.lines.at(n); s.held {
			lines, s.held = append(lines, s.Line), false
		}
	}
	superseded, b.held = b.held-uint64(len(lines)), 0
	return lines, superseded
}

// Reset empties b, and keeps its memory for the next records.
func (b *Batch) Reset() {
	b.lines.reset()
	if len(b.tallies) > 0 {
		b.spare = b.tallies[0]
		b.spare.reset()
	}
	clear(b.tallies)
	b.records, b.held, b.tallies, b.exampleLimit = 0, 0, b.tallies[:0], exampleBytes
}
