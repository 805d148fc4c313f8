// Package pipe turns what other programs print into records. A line passes through
// these steps, each in a file of its own:
//
//	input    splits the bytes into lines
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
	noLevel       = slog.Level(math.MinInt)
	criticalLevel = slog.LevelError + 4

	maxRemembered = 1000 // origins, and times
)

// Copy gives h the records in what it reads from in, at level unless they have their
// own. When ctx ends it still takes the input that is waiting. It leaves flushing h
// to the caller.
func Copy(ctx context.Context, h slog.Handler, in io.Reader, level slog.Level) error {
	out := output{handler: h, origins: make(map[string]context.Context), seen: make(map[int64]time.Duration)}
	// The handler walks the stack for every record that has no program counter.
	runtime.Callers(1, out.pc[:])
	p := parser{level: level, emit: out.handle}
	input := newInput(ctx, in)
	defer input.close()
	var lines splitter

	for first := true; ; {
		data, err := input.next(len(p.open) > 0 || len(p.partial) > 0)
		if first && len(data) > 0 {
			if first = false; isUTF16(data) {
				return errUTF16
			}
		}
		p.now = time.Now()
		lines.split(data, err != nil, p.read)
		p.release(err != nil)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the input: %w", err)
		}
	}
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
	opened, touched time.Time
}

// A source tells apart the programs whose lines are mixed in one input.
type source struct{ origin, stream string }

// An output hands entries to a handler.
type output struct {
	handler slog.Handler
	pc      [1]uintptr
	origins map[string]context.Context
	seen    map[int64]time.Duration // a nanosecond for each line at a time
}

func (o *output) handle(e *entry) {
	r := slog.NewRecord(o.distinct(e.Time), e.Level, e.Message, o.pc[0])
	r.AddAttrs(e.attrs...)
	o.handler.Handle(o.contextOf(e.host), r)
}

// distinct adds a nanosecond to t for each earlier line that had it. Each severity
// has a list of its own, so only their times keep the lines of an input in order.
func (o *output) distinct(t time.Time) time.Time {
	at := t.UnixNano()
	earlier := o.seen[at]
	if earlier == 0 && len(o.seen) == maxRemembered {
		clear(o.seen)
	}
	o.seen[at] = earlier + 1
	return t.Add(earlier)
}

func (o *output) contextOf(host string) context.Context {
	if host == "" {
		return context.Background()
	}
	host = schema.Cut(host, schema.MaxOriginBytes)
	ctx, ok := o.origins[host]
	if !ok {
		if len(o.origins) == maxRemembered {
			clear(o.origins)
		}
		host = strings.Clone(host) // or it would keep a whole chunk of input
		ctx = schema.WithOrigin(context.Background(), host)
		o.origins[host] = ctx
	}
	return ctx
}
