package pipe

import (
	"bytes"
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

const (
	byteOrderMark = "\ufeff"
	boxEdges      = "│╷╵└" // that tools draw beside a message's lines

	maxWrappers = 4  // around one line
	maxPartial  = 16 // sources that have a line unfinished
)

// A parser makes entries of lines.
type parser struct {
	emit func(*entry)
	now  time.Time

	partial []*partial
	open    []*entry      // that later lines may still join, oldest first
	free    []*entry      // reused
	members []line.Member // reused
	fields  []string      // reused
}

// A partial is a line that a container runtime has split.
type partial struct {
	wrapper
	pieces
	touched time.Time
}

// read takes a line that was found in w. Of one that is too long, text is only the start.
func (p *parser) read(w wrapper, text string, length int) {
	if text == "" {
		return
	}
	isWhole := length == len(text)
	w.depth++
	mayUnwrap := isWhole && w.depth <= maxWrappers
	// A runtime splits a line at any byte, so its parts are joined before they are cleaned.
	if text = strings.TrimPrefix(text, byteOrderMark); mayUnwrap {
		if inner, ok := w.cutCRI(text); ok {
			p.unwrapped(w, inner)
			return
		}
	}
	if !utf8.ValidString(text) { // many times faster than ToValidUTF8 finds the same
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	text = withoutColour(text)
	if !isWhole {
		e := p.newEntry(&w, text)
		e.Message, e.isHeaded = text+schema.Ellipsis, true
		e.attrs = append(e.attrs, slog.Int("truncated", length))
		p.push(e)
		return
	}
	if mayUnwrap {
		if inner, ok := w.cut(text); ok {
			p.unwrapped(w, inner)
			return
		}
	}
	if text = strings.TrimRight(text, " \t"); text == "" || text[0] >= utf8.RuneSelf && strings.TrimLeft(text, boxEdges) == "" {
		return
	}

	e := p.newEntry(&w, text)
	if !p.isStructured(text) {
		p.readText(e, w.isStamped)
	} else if e.fill(p.members) && mayUnwrap {
		w.open(e)
		p.unwrapped(w, e.Message)
		p.free = append(p.free, e) // only now, since w has its attributes
		return
	}
	e.settle()
	p.join(e)
}

// unwrapped takes what w held: any number of lines, or a part of one.
func (p *parser) unwrapped(w wrapper, text string) {
	i := slices.IndexFunc(p.partial, func(start *partial) bool { return start.source == w.source })
	if i < 0 && !w.isPartial {
		p.readLines(w, text)
		return
	}
	if i < 0 {
		if len(p.partial) == maxPartial {
			p.endPartial(0)
		}
		start := &partial{wrapper: w}
		start.attrs, start.isPartial = slices.Clone(w.attrs), false
		i, p.partial = len(p.partial), append(p.partial, start)
	}
	p.partial[i].add(text)
	p.partial[i].touched = p.now
	if !w.isPartial {
		p.endPartial(i)
	}
}

// endPartial takes a line that was split, whether or not its last part has come.
func (p *parser) endPartial(i int) {
	start := p.partial[i]
	p.partial = slices.Delete(p.partial, i, i+1)
	if text, length := start.end(""); length > len(text) {
		p.read(start.wrapper, text, length)
	} else {
		p.readLines(start.wrapper, text)
	}
}

func (p *parser) readLines(w wrapper, lines string) {
	for text := range strings.SplitSeq(withLF(lines), "\n") {
		p.read(w, text, len(text))
	}
}

func (p *parser) newEntry(w *wrapper, text string) (e *entry) {
	if last := len(p.free) - 1; last >= 0 {
		e, p.free = p.free[last], p.free[:last]
	} else {
		e = new(entry)
	}
	attrs := append(e.attrs[:0], w.attrs...)
	*e = entry{}
	e.source, e.text, e.assumed, e.attrs, e.opened, e.touched = w.source, text, w.level, attrs, p.now, p.now
	e.Time, e.Level, e.isIndented = w.time, noLevel, isBlank(at(text, 0)) || hasAnyPrefix(text, "│", "└", "! ")
	return e
}

// finish emits e, which no more lines can join.
func (p *parser) finish(e *entry) {
	if e.more.isUncaught && e.Level == slog.LevelWarn {
		// The warning only happened to come just before the crash.
		crash := p.newEntry(&wrapper{source: e.source, time: e.Time}, tracebackLine)
		crash.Level, crash.host, crash.more, e.more = slog.LevelError, e.host, e.more, continuation{}
		crash.Message, crash.more.isOwnRecord = tracebackLine, true
		crash.more.text = bytes.TrimPrefix(crash.more.text, []byte(tracebackLine+"\n"))
		defer p.finish(crash)
	}
	e.addContinuation()
	if e.origin != "" && !hasAttr(e.attrs, "host") && e.host != e.origin {
		e.attrs = append(e.attrs, slog.String("host", e.origin))
	}
	e.host = cmp.Or(e.origin, e.host)
	if e.Level == noLevel {
		e.Level = e.assumed
	}
	if e.Time.IsZero() {
		e.Time = e.opened
	}
	p.emit(e)
	p.free = append(p.free, e)
}

func hasAttr(attrs []slog.Attr, key string) bool {
	return slices.ContainsFunc(attrs, func(a slog.Attr) bool { return a.Key == key })
}
