package pipe

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

const (
	tracebackLine = "Traceback (most recent call last):"

	maxCauseBytes = 500
)

// isCrash reports whether a runtime ends a program or a thread with these words.
func isCrash(text string) bool {
	return hasAnyPrefix(text, "panic: ", "Exception in thread ", "Unhandled exception", "Unhandled Exception", "terminate called ") ||
		strings.HasPrefix(text, "thread '") && strings.Contains(text, " panicked at ")
}

// isException reports whether text may be the first line of a trace.
func isException(text string) bool {
	text = trimLeft(text)
	class := text[:span(text, isName)]
	dot := strings.LastIndexByte(class, '.')
	return levelOfException(text) == slog.LevelError || hasAnyPrefix(text, "Error: ", "Error [", "Uncaught ", "** (") ||
		dot > 0 && isUpper(at(class, dot+1)) && (class == text || text[len(class)] == ':') ||
		strings.HasSuffix(text, tracebackLine) || strings.HasSuffix(text, "Error)")
}

// isFrame reports whether text names a call in a stack trace.
func isFrame(text string) bool {
	frame := withoutMargin(text)
	if len(frame) == len(text) {
		return at(text, 0) == '#' && isDigit(at(text, 1)) && strings.Contains(text, "(") && (strings.Contains(text, "): ") || strings.HasSuffix(text, ")")) && strings.ContainsAny(text, "./")
	}
	frame = strings.TrimLeft(frame, "| ")
	if strings.HasPrefix(frame, `File "`) || strings.HasPrefix(frame, "at ") && strings.HasSuffix(frame, ")") {
		return true
	}
	// Otherwise it has a file and a line, and is no sentence.
	for i, word := range strings.SplitN(frame, " ", 4) {
		file, number, _ := strings.Cut(strings.TrimPrefix(word, "file://"), ":")
		if isDigit(at(number, 0)) && isLetter(at(file, len(file)-1)) && strings.Contains(file, ".") && (i == 0 && text[0] == '\t' || i > 0 && hasAnyPrefix(frame, "at ", "from ", "(")) {
			return true
		}
	}
	return strings.HasPrefix(frame, "at ") && strings.Contains(frame, ") in ") || strings.Contains(frame, " called at ")
}

// withoutMargin takes off a line's indentation, which in some traces is a mark.
func withoutMargin(text string) string { return strings.TrimPrefix(trimLeft(text), "! ") }

// isFunction reports whether text may be the name of a Go function, above its position.
func isFunction(text string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(text, "created by "), " ")
	return strings.ContainsAny(name, ".(") && !strings.HasSuffix(name, ":")
}

// isLink reports whether text is one of the lines without indentation that runtimes
// put inside a trace. The less telling ones count only if a trace has begun.
func isLink(text string, inTrace bool) bool {
	return strings.HasPrefix(text, "goroutine ") && strings.HasSuffix(text, "]:") ||
		hasAnyPrefix(text, "stack backtrace:", "Stack backtrace:", "Stack trace:", "Stacktrace:", "stack traceback:", "runtime stack:") ||
		hasAnyPrefix(text, "Caused by") && !inTrace && (text == "Caused by:" || strings.Contains(text, "Exception")) ||
		inTrace && (isChain(text) || hasAnyPrefix(text, "Caused by", "Wrapped by: ", "--- End of ", "[signal ", "...", "note: ", "(Use `node ", "Node.js v", "exit status ") || text[0] == '#' && isDigit(at(text, 1)))
}

// isChain reports whether Python says that the next traceback belongs to this one.
func isChain(text string) bool {
	return hasAnyPrefix(text, "During handling of the above exception", "The above exception was the direct cause")
}

// isCaret reports whether text only points at the line above it.
func isCaret(text string) bool { return all(trimLeft(text), func(c byte) bool { return c == '^' }) }

// A continuation is the lines after a record's first: a stack trace, or other detail.
type continuation struct {
	text []byte // when it grows long, without its middle

	isTrace     bool
	isOwnRecord bool // there is no message but the exception's
	wantsCause  bool // the next line without indentation is the exception's
	wantsFrames bool // an exception's message may go on until the first frame
	isChained   bool // the last line announced another traceback
	isAtTop     bool // the next frame is a traceback's first
	isUncaught  bool // the first frame is the program's outermost
	spare       int  // lines of plain text that may still join

	cause, rootCause string
}

func (c *continuation) isEmpty() bool { return len(c.text) == 0 }
func (c *continuation) isFull() bool  { return len(c.text) > schema.MaxLineBytes/2 }

// beginTrace marks e as a stack trace, and reads what it has so far for the exception.
func (e *entry) beginTrace() {
	c := &e.more
	if c.isTrace {
		return
	}
	isUnnamed := e.Level == noLevel
	c.isTrace, c.isOwnRecord = true, !e.isHeaded && (isUnnamed || isException(e.text) || strings.HasPrefix(e.text, "panic: "))
	if isUnnamed {
		e.Level = max(e.assumed, slog.LevelError)
	}
	if hasAnyPrefix(e.Message, "thread '", "terminate called ") {
		e.Level = redislog.LevelCritical
	}
	first := e.Message
	if c.isOwnRecord {
		first = e.text
	}
	if c.note(first); c.cause == "" && !c.wantsCause && (c.isOwnRecord || e.Level == redislog.LevelCritical && !e.isHeaded) {
		c.cause = trimLeft(first)
	}
	for _, text := range linesOf(string(c.text)) {
		c.note(text)
	}
}

func (c *continuation) add(lines ...string) {
	for _, text := range lines {
		c.text = append(append(c.text, text...), '\n')
		// The handler keeps the start and the end of a long value, and less of each than this.
		if kept := schema.MaxLineBytes; len(c.text) > 4*kept {
			c.text = slices.Delete(c.text, kept, len(c.text)-kept)
		}
		if c.isTrace {
			c.note(text)
		}
	}
}

// note follows a trace, line by line, for its exception.
func (c *continuation) note(text string) {
	inner := strings.TrimLeft(text, " \t|+->!")
	if c.isAtTop {
		c.isUncaught = strings.HasSuffix(text, ", in <module>") || strings.HasSuffix(text, ", in _run_module_as_main")
	}
	c.isChained, c.isAtTop = isChain(text), strings.HasSuffix(text, tracebackLine)
	switch root, isRoot := strings.CutPrefix(text, "Caused by: "); {
	case c.isAtTop, strings.HasPrefix(inner, `File "`):
		c.wantsCause, c.wantsFrames = true, false // Python ends with it
	case isFrame(text):
		c.wantsFrames = false
	case c.wantsCause && (inner == text || hasAnyPrefix(trimLeft(text), "| ") && isException(inner)):
		c.cause, c.wantsCause = inner, false
		if !strings.Contains(inner, ": ") {
			c.spare = 0 // it has no message
		}
	case isRoot:
		c.rootCause, c.wantsFrames = root, true
	case strings.HasPrefix(trimLeft(text), "---> "):
		c.rootCause = inner
	case c.cause != "":
	case isCrash(text) && strings.HasSuffix(text, ":"):
		c.wantsCause = true
	case isException(inner) || isCrash(inner):
		c.cause, c.wantsFrames = inner, true
	}
}

// noteAttr takes the cause from an attribute that holds an exception or its trace.
func (c *continuation) noteAttr(a slog.Attr) {
	switch a.Key {
	case "exception", "exc_info", "stack_trace", "stacktrace", "stack", "traceback", "full_message", "@x", "Exception",
		"error.message", "exception.message", "fields.error", "fields.err":
		if c.cause != "" || a.Value.Kind() != slog.KindString {
			return
		}
		var trace continuation
		for _, text := range linesOf(a.Value.String()) {
			trace.note(text)
		}
		if c.cause, c.rootCause = trace.cause, trace.rootCause; c.cause == "" && strings.Contains(a.Key, ".") {
			c.cause = a.Value.String()
		}
	}
}

// addContinuation makes attributes of e's later lines and of its cause.
func (e *entry) addContinuation() {
	c := &e.more
	if c.isEmpty() && c.cause == "" {
		return
	}
	cause := schema.Cut(withoutThread(c.cause), maxCauseBytes)
	if c.isOwnRecord && cause != "" {
		if e.Message = cause; !strings.HasSuffix(e.text, cause) || len(cause) < len(trimLeft(e.text)) {
			c.text = slices.Insert(c.text, 0, []byte(e.text+"\n")...)
		}
	}
	if c.rootCause != "" && !strings.Contains(cause, c.rootCause) {
		cause = strings.TrimPrefix(cause+"; caused by "+schema.Cut(c.rootCause, maxCauseBytes), "; caused by ")
	}
	if cause != "" && !slices.ContainsFunc(e.attrs, func(a slog.Attr) bool { return line.IsCauseKey(a.Key) }) {
		e.attrs = append(e.attrs, slog.String("err", cause))
	}
	if c.isEmpty() {
		return
	}
	key := "detail"
	if c.isTrace && !hasAttr(e.attrs, "stack") {
		key = "stack"
	}
	e.attrs = append(e.attrs, slog.String(key, string(c.text[:len(c.text)-1])))
}

// withoutThread takes off the words with which a runtime introduces an uncaught exception.
func withoutThread(cause string) string {
	if _, exception, ok := strings.Cut(cause, `" `); ok && strings.HasPrefix(cause, `Exception in thread "`) {
		return exception
	}
	return strings.TrimPrefix(cause, "Unhandled exception. ")
}
