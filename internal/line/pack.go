package line

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"
)

// Packing copies attributes into a byte slice, which is much cheaper than
// formatting them and does not allocate. A packed attribute is its key, a kind
// and its value. It never leaves the process.

// The kinds that slog has no name for. slog.KindAny is a value held as JSON.
const (
	kindNil = slog.KindLogValuer + 1 + iota
	kindError
	kindSource // which slog writes as a group
)

func pack(b []byte, a *slog.Attr) []byte {
	v, kind := a.Value, a.Value.Kind()
	if kind == slog.KindLogValuer {
		v = v.Resolve()
		kind = v.Kind()
	}
	if kind == slog.KindAny {
		return packAny(b, a.Key, v)
	}
	b = packKey(b, a.Key, kind)
	switch kind {
	case slog.KindString:
		return packText(b, v.String())
	case slog.KindInt64:
		return packNumber(b, uint64(v.Int64()))
	case slog.KindUint64:
		return packNumber(b, v.Uint64())
	case slog.KindFloat64:
		return packNumber(b, math.Float64bits(v.Float64()))
	case slog.KindDuration:
		return packNumber(b, uint64(v.Duration()))
	case slog.KindBool:
		if v.Bool() {
			return packNumber(b, 1)
		}
		return packNumber(b, 0)
	case slog.KindTime:
		t := v.Time()
		_, offset := t.Zone()
		return packNumber(packNumber(packNumber(b, uint64(t.Unix())), uint64(t.Nanosecond())), uint64(offset))
	}
	members := v.Group()
	b = packNumber(b, uint64(len(members)))
	for i := range members {
		b = pack(b, &members[i])
	}
	return b
}

func packAny(b []byte, key string, v slog.Value) []byte {
	value := v.Any()
	if value == nil {
		return packKey(b, key, kindNil)
	}
	if text, ok := errorText(value); ok {
		return packText(packKey(b, key, kindError), text)
	}
	if source, ok := value.(*slog.Source); ok {
		source = cmp.Or(source, &slog.Source{})
		return packNumber(packText(packText(packKey(b, key, kindSource), source.Function), source.File), uint64(source.Line))
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	raw, ok := e.encode(value)
	if !ok {
		raw = asJSON(v)
	}
	return packText(packKey(b, key, slog.KindAny), raw)
}

func packKey(b []byte, key string, kind slog.Kind) []byte {
	return append(packText(b, key), byte(kind))
}
func packNumber(b []byte, n uint64) []byte { return binary.LittleEndian.AppendUint64(b, n) }

func packText[T ~string | ~[]byte](b []byte, text T) []byte {
	return append(packNumber(b, uint64(len(text))), text...)
}

// An encoder marshals values as slog does.
type encoder struct {
	json *json.Encoder
	out  bytes.Buffer
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.json = json.NewEncoder(&e.out)
	e.json.SetEscapeHTML(false)
	return e
}}

// encode fails where slog does more than marshal a value: after an error in marshaling, or a panic.
func (e *encoder) encode(value any) (raw []byte, ok bool) {
	switch value := value.(type) {
	case json.RawMessage:
		return value, len(value) > 0
	case error:
		if _, marshals := value.(json.Marshaler); !marshals {
			return nil, false
		}
	}
	defer func() { _ = recover() }()
	if e.out.Reset(); e.out.Cap() > 64<<10 {
		e.out = bytes.Buffer{}
	}
	err := e.json.Encode(value)
	return bytes.TrimSuffix(e.out.Bytes(), []byte("\n")), err == nil
}

// An unpacker is what is left of some packed attributes.
type unpacker string

func (u *unpacker) take(n uint64) (taken string) {
	taken, *u = string((*u)[:n]), (*u)[n:]
	return taken
}

func (u *unpacker) number() uint64 { return binary.LittleEndian.Uint64([]byte(u.take(8))) }
func (u *unpacker) text() string   { return u.take(u.number()) }

func (u *unpacker) attr() slog.Attr {
	switch key := u.text(); slog.Kind(u.take(1)[0]) {
	case slog.KindString:
		return slog.String(key, u.text())
	case slog.KindInt64:
		return slog.Int64(key, int64(u.number()))
	case slog.KindUint64:
		return slog.Uint64(key, u.number())
	case slog.KindFloat64:
		return slog.Float64(key, math.Float64frombits(u.number()))
	case slog.KindDuration:
		return slog.Duration(key, time.Duration(u.number()))
	case slog.KindBool:
		return slog.Bool(key, u.number() == 1)
	case slog.KindTime:
		return slog.Time(key, time.Unix(int64(u.number()), int64(u.number())).In(time.FixedZone("", int(u.number()))))
	case slog.KindAny:
		return slog.Any(key, json.RawMessage(u.text()))
	case kindError:
		return slog.Any(key, errors.New(u.text()))
	case kindSource:
		return slog.Any(key, &slog.Source{Function: u.text(), File: u.text(), Line: int(u.number())})
	case slog.KindGroup:
		members := make([]slog.Attr, u.number())
		if len(members) == 0 {
			return slog.Any(key, emptyGroup{})
		}
		for i := range members {
			members[i] = u.attr()
		}
		return slog.GroupAttrs(key, members...)
	default:
		return slog.Attr{Key: key}
	}
}

// An emptyGroup can only have come from a LogValuer, which slog counts as a member of the group around it.
type emptyGroup struct{}

func (emptyGroup) LogValue() slog.Value { return slog.GroupValue() }

// copyAttrs returns attributes that render as attrs do now, and share no memory with them.
func copyAttrs(attrs []slog.Attr) []slog.Attr {
	u := unpacker(pack(nil, new(slog.GroupAttrs("", attrs...))))
	return u.attr().Value.Resolve().Group()
}
