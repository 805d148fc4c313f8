package batch

import (
	"log/slog"
	"strings"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// A Tally counts the messages of one hour, under the same cap as a common set.
type Tally struct {
	Hour    schema.Hour
	Entries []*Entry // those beyond its length are spare, or nil

	byMessage    map[string]*Entry
	last         *Entry // the latest to repeat: a flood is mostly one message
	floor        uint64
	exampleBytes int
}

// An Entry is one distinct message.
type Entry struct {
	Message string
	schema.Score

	// The line of its first record is one of these.
	example string
	late    *line.Line
}

// Example returns a line with this message, or "" if there was no room for one.
func (e *Entry) Example() string {
	if e.late != nil && e.late.Format != nil {
		return clipExample(e.late.String())
	}
	return e.example
}

func clipExample(text string) string {
	if len(text) <= schema.MaxExampleBytes {
		return text
	}
	return string(line.Cut([]byte(text), schema.MaxExampleBytes))
}

// Overflowed reports whether any message has been evicted.
func (t *Tally) Overflowed() bool { return t.floor > 0 }

// increment counts message if it has an entry, and reports whether it has.
func (t *Tally) increment(message string) bool {
	if t.last == nil || t.last.Message != message {
		if t.last = t.byMessage[message]; t.last == nil {
			return false
		}
	}
	t.last.Count++
	return true
}

// insert counts a record whose message is new.
func (t *Tally) insert(r *Record, late *slog.Record, exampleLimit int) {
	// A copy, because the message may be a small part of a large string.
	e := t.newEntry(strings.Clone(r.Message))
	e.Count = 1
	if late != nil {
		if e.late == nil {
			e.late = new(line.Line)
		}
		r.copyTo(e.late, late)
	} else if t.exampleBytes < exampleLimit {
		e.example = clipExample(r.Text)
		t.exampleBytes += len(e.example)
	}
}

// shedExamples keeps examples up to limit bytes, as text.
func (t *Tally) shedExamples(limit int) {
	t.exampleBytes = 0
	for _, e := range t.Entries {
		example := ""
		if t.exampleBytes < limit {
			example = e.Example()
		}
		e.example, e.late = example, nil
		t.exampleBytes += len(example)
	}
}

// absorb adds other's counts to t.
func (t *Tally) absorb(other *Tally) {
	for _, from := range other.Entries {
		e := t.byMessage[from.Message]
		if e == nil {
			e = t.newEntry(from.Message)
		}
		e.Count += from.Count
	}
}

func (t *Tally) newEntry(message string) *Entry {
	if len(t.Entries) == schema.MaxElements {
		t.prune()
	}
	var e *Entry
	if spares := t.Entries[len(t.Entries):cap(t.Entries)]; len(spares) > 0 && spares[0] != nil {
		e = spares[0]
	} else {
		e = new(Entry)
	}
	if t.byMessage == nil {
		t.byMessage = make(map[string]*Entry)
	}
	e.Message, e.Missed = message, t.floor
	t.Entries, t.byMessage[message] = append(t.Entries, e), e
	return e
}

func (t *Tally) prune() {
	kept, evicted, floor := schema.Prune(t.Entries, schema.ExactMessages, func(e *Entry) *schema.Score { return &e.Score })
	t.forget(evicted)
	t.Entries, t.floor = kept, max(t.floor, floor)
}

func (t *Tally) reset() {
	t.forget(t.Entries)
	t.Entries, t.floor = t.Entries[:0], 0
}

func (t *Tally) forget(entries []*Entry) {
	t.last = nil
	for _, e := range entries {
		delete(t.byMessage, e.Message)
		t.exampleBytes -= len(e.example)
		if *e = (Entry{late: e.late}); e.late != nil {
			*e.late = line.Line{}
		}
	}
}
