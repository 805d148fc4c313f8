package pipe

import (
	"log/slog"
	"slices"
	"strings"
	"time"
)

const (
	// A trace shows itself only at its first frame, and other sources' lines may be
	// among its own. So the last maxOpen entries are held, for at most maxHold.
	maxOpen = 32
	maxHold = 2 * time.Second

	// maxHeadLines is how many lines without indentation an exception's message may have.
	maxHeadLines = 12
)

// join makes e a part of the entry before it, or an entry of its own.
func (p *parser) join(e *entry) {
	i := p.before(len(p.open), e.source)
	if start := p.excerptAbove(i, e); start >= 0 {
		p.merge(start, i)
		more := &p.open[start].more
		more.add(e.text)
		more.cause, more.wantsCause, more.wantsFrames = "", true, true
		p.free = append(p.free, e)
		return
	}
	if i >= 0 && continues(p.open[i], e) {
		p.extend(i, e.text)
		p.free = append(p.free, e)
		return
	}
	if i >= 0 && isHeading(p.open[i], e) {
		e.Time, e.isHeaded = p.open[i].Time, true
		e.attrs = append(e.attrs, slog.String("header", p.open[i].Message))
		p.remove(i)
	}
	// Plain lines after an error are more of it, unless the program prints such lines anyway.
	if isError := e.isHeaded && !e.isStructured && e.Level >= slog.LevelError; isError || strings.HasSuffix(e.text, tracebackLine) {
		if i = p.before(len(p.open), e.source); i < 0 || !p.open[i].isPlain() {
			e.more.spare = maxHeadLines
		}
	}
	if isCrash(e.text) || isCrash(e.Message) {
		e.beginTrace()
	}
	p.push(e)
	if last := len(p.open) - 1; !e.isHeaded && !e.more.isTrace && (isFrame(e.text) || levelOfException(e.text) == slog.LevelError || strings.HasSuffix(e.text, tracebackLine)) {
		p.makeTrace(last)
	}
}

// excerptAbove returns the index of the entry that Node begins an uncaught exception with, or
// -1. That is a position, and has below it a line of source, which ends at i, and the caret e.
func (p *parser) excerptAbove(i int, e *entry) int {
	if i < 0 || !isCaret(e.text) {
		return -1
	}
	if p.open[i].more.isEmpty() {
		i = p.before(i, e.source)
	}
	if i < 0 || p.open[i].more.isTrace {
		return -1
	}
	if text := p.open[i].text; strings.Contains(text, " ") || !all(text[strings.LastIndexByte(text, ':')+1:], isDigit) {
		return -1
	}
	return i
}

// continues reports whether e, by its own look, is more of prev.
func continues(prev, e *entry) bool {
	more := &prev.more
	switch {
	case e.isHeaded: // PostgreSQL repeats the header before "DETAIL:  " and the like
		return e.Level == noLevel && prev.Level != noLevel && e.Time.Equal(prev.Time) && isSection(e.Message)
	case strings.HasSuffix(e.text, tracebackLine):
		return more.isChained || more.wantsCause || more.isTrace && strings.HasPrefix(trimLeft(e.text), "|")
	case e.isIndented:
		// Loggers pad a level to a width, but "  error: none" is more likely a setting or source code.
		text := withoutMargin(e.text)
		isPadded := e.Level != noLevel && !isLower(at(text, 1)) || e.Level != noLevel && text[0] == '[' && !more.isTrace
		return !isPadded && (more.isTrace || isFrame(e.text) || (!prev.isIndented || prev.Level != noLevel) && !more.isFull())
	case more.wantsCause:
		return e.Level == noLevel || isException(e.text)
	case isLink(e.text, more.isTrace) || isFrame(e.text):
		return true
	case more.spare > 0 && e.isPlain():
		more.spare--
		return true
	}
	return !more.isEmpty() && (e.text == "}" || e.text == "]" || e.text == ")")
}

// isPlain reports whether e has no header, and is no part of a trace.
func (e *entry) isPlain() bool {
	return !e.isHeaded && e.Level == noLevel && !isCrash(e.text) && !isException(e.text)
}

// isSection reports whether the first colon in message follows a word in capitals, and has two spaces after it.
func isSection(message string) bool {
	label, rest, _ := strings.Cut(message, ":")
	return strings.HasPrefix(rest, "  ") && all(label[strings.LastIndexByte(label, ' ')+1:], isUpper)
}

// isHeading reports whether prev is the header of e, as java.util.logging puts it on a
// line of its own: the time, a class and a method.
func isHeading(prev, e *entry) bool {
	if e.isHeaded || e.Level == noLevel || !prev.isHeaded || prev.Level != noLevel || !prev.more.isEmpty() {
		return false
	}
	before, isLast := strings.CutSuffix(prev.text, prev.Message)
	return isLast && strings.HasSuffix(before, "M ") && strings.Count(prev.Message, " ") <= 1
}

// extend adds a line to the entry at i.
func (p *parser) extend(i int, text string) {
	e := p.open[i]
	e.touched = p.now
	switch {
	case e.more.isEmpty() && e.Level != noLevel && isCategory(e.Message) && !isFrame(text):
		e.attrs = append(e.attrs, slog.String("header", e.Message))
		e.Message = trimLeft(text)
	case e.text == "{" && text == "}" && p.refill(e):
	default:
		if e.more.add(text); !e.more.isTrace && (isFrame(text) || isLink(text, false)) {
			p.makeTrace(i)
		}
	}
}

// isCategory reports whether message is such as "Shop.Pay[0]", which .NET puts above the real one.
func isCategory(message string) bool {
	name, id, _ := strings.Cut(message, "[")
	return all(name, isName) && strings.HasSuffix(id, "]") && all(id[:len(id)-1], isDigit)
}

// refill reads e again as an indented JSON object, which has just been closed.
func (p *parser) refill(e *entry) bool {
	object := "{" + string(e.more.text) + "}"
	ok := p.isRecord(object)
	if ok {
		e.text, e.more = object, continuation{}
		e.fill(p.members)
		e.settle()
	}
	return ok
}

// makeTrace is for the entry at i, which has turned out to be in a stack trace. The lines
// since the exception's were taken for entries, and the record before may be about it.
func (p *parser) makeTrace(i int) {
	e := p.open[i]
	isExplained := func(e *entry) bool { return e.Level >= slog.LevelWarn && !e.more.isTrace && !isException(e.text) }
	start := i
	for j, lines := i, 0; j >= 0 && lines < maxHeadLines; j, lines = p.before(j, e.source), lines+1 {
		if earlier := p.open[j]; earlier.more.isTrace && !earlier.more.wantsFrames || earlier.isHeaded && !earlier.more.isTrace {
			break
		} else if earlier.more.isTrace || isException(earlier.text) {
			start = j
			break
		}
	}
	first := p.open[start]
	if j := p.before(start, e.source); j >= 0 && !first.isHeaded && !first.more.isTrace {
		prev, isNamed := p.open[j], isException(first.text)
		// Go names a frame's function on a line of its own.
		if isExplained(prev) && (isNamed || first.Level == noLevel) || prev.more.isTrace && !isNamed && isFunction(first.text) {
			start = j
		}
	}
	p.merge(start, i)
}

// merge makes one trace of a source's entries from start to end.
func (p *parser) merge(start, end int) {
	first := p.open[start]
	first.beginTrace()
	for j := start + 1; j <= end; j++ {
		if later := p.open[j]; later.source == first.source {
			first.more.spare = max(first.more.spare, later.more.spare)
			first.more.add(later.text)
			first.more.add(linesOf(string(later.more.text))...)
			p.remove(j)
			end, j = end-1, j-1
		}
	}
	first.touched = p.now
}

// before returns the index of the last open entry of s before i, or -1.
func (p *parser) before(i int, s source) int {
	for i--; i >= 0 && p.open[i].source != s; i-- {
	}
	return i
}

func (p *parser) remove(i int) {
	p.free = append(p.free, p.open[i])
	p.open = slices.Delete(p.open, i, i+1)
}

func (p *parser) push(e *entry) {
	// Nothing reaches back past a headed line, and a long line is not worth holding others for.
	for len(p.open) >= maxOpen || len(p.open) > 0 && p.open[0].source == e.source && (e.isHeaded || len(p.open[0].text) > chunkBytes) {
		p.finishOldest()
	}
	p.open = append(p.open, e)
}

func (p *parser) finishOldest() {
	p.finish(p.open[0])
	p.open = slices.Delete(p.open, 0, 1)
}

// release finishes what has waited long enough for more, or everything.
func (p *parser) release(everything bool) {
	for len(p.partial) > 0 && (everything || p.now.Sub(p.partial[0].touched) >= maxHold) {
		p.endPartial(0)
	}
	for len(p.open) > 0 && (everything || p.now.Sub(p.open[0].touched) >= moment || p.now.Sub(p.open[0].opened) >= maxHold) {
		p.finishOldest()
	}
}
