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
		size += len(a.Key) + fixedSize(a.Value)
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

// fixedSize returns the bytes that v refers to, or tooLarge if they can change.
func fixedSize(v slog.Value) int {
	switch v.Kind() {
	case slog.KindString:
		return len(v.String())
	case slog.KindGroup, slog.KindLogValuer:
		return tooLarge
	case slog.KindAny:
		switch held := v.Any(); reflect.TypeOf(held) {
		case newError, wrapsOne, wrapsSeveral:
			return len(held.(error).Error())
		case nil:
		default:
			return tooLarge
		}
	}
	return 0
}
