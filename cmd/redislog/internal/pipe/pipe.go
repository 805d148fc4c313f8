// Package pipe turns what other programs print into records. A line passes through
// these steps, each in a file of its own:
//
//	input    reads the bytes, and collects them into lines
//	wrapper  takes off what a container runtime, syslog or a journal put around a line
//	members  reads a JSON object or logfmt
//	header   reads the time and level that lead a line of text, with level.go
//	join     adds stack traces and other continuations to their record, with trace.go
//
// parser.go takes a line through them.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

const (
	noLevel = slog.Level(math.MinInt)

	maxTimes = 1000 // that are remembered, to keep lines with equal ones in order
)

// Copy gives h the records in what it reads from in, at level unless they have their
// own. When ctx ends it still takes the input that is waiting. It leaves flushing h
// to the caller.
func Copy(ctx context.Context, h slog.Handler, in io.Reader, level slog.Level) error {
	out := output{handler: h, seen: make(map[int64]time.Duration)}
	// The handler walks the stack for every record that has no program counter.
	runtime.Callers(1, out.pc[:])
	p := parser{emit: out.handle}
	var unfinished pieces
	endLine := func(last string) {
		text, length := unfinished.end(last)
		p.read(wrapper{level: level}, text, length)
	}
	err := readChunks(ctx, in, func(data string) {
		p.now = time.Now()
		for text := range strings.Lines(withLF(data)) {
			if text, isEnded := strings.CutSuffix(text, "\n"); isEnded {
				endLine(text)
			} else {
				unfinished.add(text)
			}
		}
		p.release(false)
	})
	endLine("")
	p.release(true)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("reading the input: %w", err)
}

// An entry is a line on its way to being a record.
type entry struct {
	source
	line.Fields // the Level is what the line itself says, or noLevel
	attrs       []slog.Attr

	text         string     // the line without its wrappers
	assumed      slog.Level // what the wrapper or the user says
	host         string     // that the line itself names
	isHeaded     bool       // the text has a time, or named fields
	isStructured bool       // it is JSON or logfmt, which never goes on in the next line
	isIndented   bool

	more            continuation
	opened, touched time.Time // when its first and last lines were read
}

// A source tells apart the programs whose lines are mixed in one input.
type source struct{ origin, stream string }

// An output hands entries to a handler.
type output struct {
	handler slog.Handler
	pc      [1]uintptr
	seen    map[int64]time.Duration // what to add to the next line that has this time
}

func (o *output) handle(e *entry) {
	r := slog.NewRecord(o.distinct(e.Time), e.Level, e.Message, o.pc[0])
	r.AddAttrs(e.attrs...)
	ctx := context.Background()
	if e.host != "" {
		// Without a copy, the handler would keep a whole chunk of input.
		ctx = schema.WithOrigin(ctx, strings.Clone(schema.Cut(e.host, schema.MaxOriginBytes)))
	}
	o.handler.Handle(ctx, r)
}

// distinct adds a nanosecond to t for each earlier line that had it. Each severity
// has a list of its own, so only their times keep the lines of an input in order.
func (o *output) distinct(t time.Time) time.Time {
	at := t.UnixNano()
	earlier := o.seen[at]
	if earlier == 0 && len(o.seen) == maxTimes {
		clear(o.seen)
	}
	o.seen[at] = earlier + 1
	return t.Add(earlier)
}
