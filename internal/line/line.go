package line

import (
	"log/slog"
	"time"
)

// maxCopyBytes bounds the copy of a record that is kept unrendered.
const maxCopyBytes = 2048

// A Line is a record's text, or a copy of the record from which to render the
// text later: most buffered lines are superseded before anyone asks. It refers to
// none of the caller's memory, and reuses its own.
type Line struct {
	data []byte // the text, or the packed message and attributes

	format *Format // nil if data is the text
	time   time.Time
	level  slog.Level
	pc     uintptr
}

// Render makes l the text of r.
func (l *Line) Render(f *Format, r *slog.Record) { l.data, l.format = f.Append(l.data[:0], r), nil }

// Copy makes l a copy of r, or its text if that is better. All the user's code
// that the line needs runs now, and gives the same line as it would to slog.
func (l *Line) Copy(f *Format, r *slog.Record) {
	if f.replace != nil {
		l.Render(f, r)
		return
	}
	data := packText(l.data[:0], r.Message)
	r.Attrs(func(a slog.Attr) bool {
		data = pack(data, &a)
		return true
	})
	l.data, l.format, l.time, l.level, l.pc = data, f, r.Time, r.Level, r.PC
	if len(data) > maxCopyBytes {
		l.Render(f, new(l.record()))
	}
}

// Set makes l a copy of from.
func (l *Line) Set(from *Line) {
	data := append(l.data[:0], from.data...)
	*l = *from
	l.data = data
}

// SetShort is Set, with a text cut to limit bytes.
func (l *Line) SetShort(from *Line, limit int) {
	short := *from
	if short.format == nil {
		short.data = Cut(short.data, limit)
	}
	l.Set(&short)
}

// Clear empties l, and lets go of its memory if that is more than keep bytes.
func (l *Line) Clear(keep int) {
	if cap(l.data) > keep {
		l.data = nil
	}
	l.data, l.format = l.data[:0], nil
}

// Size returns the bytes that l holds.
func (l *Line) Size() int { return len(l.data) }

// Append appends the text to dst.
func (l *Line) Append(dst []byte) []byte {
	if l.format == nil {
		return append(dst, l.data...)
	}
	return l.format.Append(dst, new(l.record()))
}

func (l *Line) String() string {
	if l.format == nil {
		return string(l.data)
	}
	return string(l.Append(nil))
}

func (l *Line) record() slog.Record {
	u := unpacker(l.data)
	r := slog.NewRecord(l.time, l.level, u.text(), l.pc)
	for u != "" {
		r.AddAttrs(u.attr())
	}
	return r
}
