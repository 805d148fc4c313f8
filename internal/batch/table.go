package batch

import (
	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// A Table counts messages or causes, under the same cap as a common set.
type Table[K comparable] struct {
	Entries []*Entry[K] // those beyond its length are spare, or nil

	byKey        map[K]*Entry[K]
	last         *Entry[K] // the latest to be counted: a flood is mostly one message
	floor        uint64
	exampleBytes int
}

// An Entry is one distinct message or cause.
type Entry[K comparable] struct {
	Key K
	schema.Score

	example *line.Line // of its first record; nil, or empty, if there was no room
	minutes []minuteCount
	id      int64
}

// A Message is an entry whose key is a message.
type Message = Entry[string]

type minuteCount struct {
	minute int
	count  uint64
}

// ID returns the [schema.ID] of m.
func ID(m *Message) int64 {
	if m.id == 0 {
		m.id = schema.ID(m.Key)
	}
	return m.id
}

// Example returns the line of one of e's records, or "" if there was no room for one.
func (e *Entry[K]) Example() string {
	if e.example == nil {
		return ""
	}
	return string(line.Cut(e.example.Append(nil), schema.MaxExampleBytes))
}

// Minutes returns when the records of a message came.
func (e *Entry[K]) Minutes() (minutes details.Minutes) {
	for _, m := range e.minutes {
		minutes.Add(m.minute, m.count)
	}
	return minutes
}

func (e *Entry[K]) addMinute(minute int) {
	for i := len(e.minutes) - 1; i >= 0; i-- {
		if e.minutes[i].minute == minute {
			e.minutes[i].count++
			return
		}
	}
	e.minutes = append(e.minutes, minuteCount{minute, 1})
}

// Overflowed reports whether any entry has been evicted.
func (t *Table[K]) Overflowed() bool { return t.floor > 0 }

// count counts key and returns its entry, if it has one.
func (t *Table[K]) count(key K) *Entry[K] {
	if t.last == nil || t.last.Key != key {
		if t.last = t.byKey[key]; t.last == nil {
			return nil
		}
	}
	t.last.Count++
	return t.last
}

// insert counts a key that is new, and keeps it.
func (t *Table[K]) insert(key K, example *line.Line, exampleLimit int) *Entry[K] {
	e := t.newEntry(key)
	if e.Count = 1; t.exampleBytes < exampleLimit {
		if e.example == nil {
			e.example = new(line.Line)
		}
		e.example.SetShort(example, schema.MaxExampleBytes)
		t.exampleBytes += e.example.Size()
	}
	return e
}

// shedExamples keeps examples up to limit bytes.
func (t *Table[K]) shedExamples(limit int) {
	t.exampleBytes = 0
	for _, e := range t.Entries {
		if t.exampleBytes >= limit {
			e.example = nil
		} else if e.example != nil {
			t.exampleBytes += e.example.Size()
		}
	}
}

// absorb adds other's counts to t.
func (t *Table[K]) absorb(other *Table[K]) {
	for _, from := range other.Entries {
		e := t.byKey[from.Key]
		if e == nil {
			e = t.newEntry(from.Key)
		}
		e.Count += from.Count
	}
}

func (t *Table[K]) newEntry(key K) *Entry[K] {
	if len(t.Entries) == schema.MaxElements {
		kept, evicted, floor := schema.Prune(t.Entries, schema.ExactMessages, func(e *Entry[K]) *schema.Score { return &e.Score })
		t.forget(evicted)
		t.Entries, t.floor = kept, max(t.floor, floor)
	}
	var e *Entry[K]
	if spares := t.Entries[len(t.Entries):cap(t.Entries)]; len(spares) > 0 && spares[0] != nil {
		e = spares[0]
	} else {
		e = new(Entry[K])
	}
	if t.byKey == nil {
		t.byKey = make(map[K]*Entry[K])
	}
	e.Key, e.Missed = key, t.floor
	t.Entries, t.byKey[key] = append(t.Entries, e), e
	return e
}

func (t *Table[K]) reset() {
	t.forget(t.Entries)
	t.Entries, t.floor = t.Entries[:0], 0
}

func (t *Table[K]) forget(entries []*Entry[K]) {
	t.last = nil
	for _, e := range entries {
		delete(t.byKey, e.Key)
		if e.example != nil {
			t.exampleBytes -= e.example.Size()
			e.example.Clear(spareBytes)
		}
		*e = Entry[K]{example: e.example, minutes: e.minutes[:0]}
	}
}
