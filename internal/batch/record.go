package batch

import (
	"hash/maphash"
	"sync"
	"unsafe"

	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/schema"
)

// A Record is one log call, for as long as the call lasts.
type Record struct {
	Line    line.Line
	Minute  details.Minute
	Message string // what is counted; it may be the caller's memory
	Origin  string // empty if the record is not counted by cause

	cause  string // masked; it is the memory of one of recent
	recent [32]struct{ text, masked []byte }
}

var (
	records   = sync.Pool{New: func() any { return new(Record) }}
	causeSeed = maphash.MakeSeed()
)

// NewRecord returns an empty record. Free it when the call ends.
func NewRecord() *Record { return records.Get().(*Record) }

// Free gives r's memory to a later call.
func (r *Record) Free() {
	r.Line.Clear(2 * schema.MaxLineBytes)
	r.Message, r.Origin, r.cause = "", "", ""
	records.Put(r)
}

// SetCause has r counted by its origin and the masked text of its cause. Records
// are reused, so one that remembers its recent causes masks a repeat only once.
func (r *Record) SetCause(text, origin string) {
	// What is far from both ends of a long text would be cut after masking anyway.
	if end := schema.MaxMessageBytes; len(text) > 2*end {
		text = text[:end] + " " + text[len(text)-end:]
	}
	known := &r.recent[maphash.String(causeSeed, text)%uint64(len(r.recent))]
	if string(known.text) != text {
		known.text = append(known.text[:0], text...)
		known.masked = details.CutCause(mask.Append(known.masked[:0], text))
	}
	r.cause, r.Origin = unsafe.String(unsafe.SliceData(known.masked), len(known.masked)), origin
}
