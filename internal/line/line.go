package line

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
)

// A Line is a record's text, or what it takes to produce the text later.
// Most buffered lines are superseded before anyone asks.
type Line struct {
	Text   string
	Format *Format // if not nil, Record has yet to be rendered
	Record slog.Record
}

func (l *Line) String() string {
	if l.Format == nil {
		return l.Text
	}
	return l.Format.Render(&l.Record)
}

// Limits on a record that is kept unrendered, which bound the memory it holds.
const (
	maxLateAttrs = 32
	maxLateBytes = 2048
)

// CanWait reports whether r is small, and rendering it later would run none of
// the user's code and give the same line as now.
func (f *Format) CanWait(r *slog.Record) bool {
	if f.replace != nil || r.NumAttrs() > maxLateAttrs {
		return false
	}
	size := len(r.Message)
	r.Attrs(func(a slog.Attr) bool {
		size += len(a.Key)
		switch a.Value.Kind() {
		case slog.KindString:
			size += len(a.Value.String())
		case slog.KindAny:
			size += fixedSize(a.Value.Any())
		case slog.KindGroup, slog.KindLogValuer:
			size += tooLarge
		}
		return true
	})
	return size <= maxLateBytes
}

const tooLarge = maxLateBytes + 1

// The errors of errors.New and fmt.Errorf fix their text when they are made.
var (
	newError     = reflect.TypeOf(errors.New(""))
	wrapsOne     = reflect.TypeOf(fmt.Errorf("%w", io.EOF))
	wrapsSeveral = reflect.TypeOf(fmt.Errorf("%w%w", io.EOF, io.EOF))
)

// fixedSize returns the length of v's text if that can never change, or tooLarge.
func fixedSize(v any) int {
	switch reflect.TypeOf(v) {
	case newError, wrapsOne, wrapsSeveral:
		return len(v.(error).Error())
	case nil:
		return 0
	}
	return tooLarge
}
