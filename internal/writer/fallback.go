package writer

import (
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redislog/redislog/internal/line"
)

// maxQueuedBytes bounds what is queued for a fallback that blocks, of lines that no call waits for.
const maxQueuedBytes = 16 << 20

// A Fallback takes the lines that Redis has not confirmed, and the notices. They
// are queued under the writer's lock, which fixes their order, and written outside
// it: by the call whose line it is, or else by a goroutine of the Fallback's.
type Fallback struct {
	lines, notices io.Writer
	name           string

	mu        sync.Mutex
	queue     []entry
	bytes     int           // in queue
	unwritten int           // in queue, or being written
	draining  chan struct{} // if not nil, closed when the goroutine has written all

	writing sync.Mutex
	spare   []entry
	buf     []byte
}

type entry struct {
	line.Line
	notice bool
}

// NewFallback returns a Fallback for the application name. It never calls Write twice at once.
func NewFallback(lines, notices io.Writer, name string) *Fallback {
	return &Fallback{lines: lines, notices: notices, name: name}
}

func (f *Fallback) push(l *line.Line, notice bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = slices.Grow(f.queue, 1)[:len(f.queue)+1] // an entry that was there lends its memory
	e := &f.queue[len(f.queue)-1]
	e.Set(l)
	e.notice = notice
	f.bytes += l.Size()
	f.unwritten++
}

// add queues the line of a call, which must then flush.
func (f *Fallback) add(l *line.Line) {
	if f.lines != io.Discard {
		f.push(l, false)
	}
}

// offer queues a line that no call will wait for.
func (f *Fallback) offer(l *line.Line) {
	f.mu.Lock()
	full := f.bytes > maxQueuedBytes
	f.mu.Unlock()
	if !full {
		f.add(l)
		f.drain()
	}
}

// notice queues a line about the handler itself, in the same JSON as the rest.
func (f *Fallback) notice(level slog.Level, message string, cause error, attrs ...slog.Attr) {
	r := slog.NewRecord(time.Now(), level, "redislog: "+message, 0)
	r.AddAttrs(slog.String("name", f.name))
	if cause != nil {
		r.AddAttrs(slog.String("cause", cause.Error()))
	}
	r.AddAttrs(attrs...)
	var l line.Line
	l.Render(line.Plain, &r)
	f.push(&l, true)
	f.drain()
}

// ForeignIndex gives the notice that the index of names is someone else's key.
func (f *Fallback) ForeignIndex(cause error) {
	f.notice(slog.LevelWarn, "a key holds other data and is left alone; readers may not find this name", cause)
}

// Pass writes a line that must not go to Redis, and waits for that no longer than patience.
func (f *Fallback) Pass(l *line.Line, patience time.Duration) {
	f.offer(l)
	f.await(patience)
}

// drain makes sure that a goroutine is writing what is queued, and returns nil if nothing is.
func (f *Fallback) drain() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.draining == nil && f.unwritten > 0 {
		f.draining = make(chan struct{})
		go func() {
			for more := true; more; {
				f.flush()
				f.mu.Lock()
				if more = f.unwritten > 0; !more {
					close(f.draining)
					f.draining = nil
				}
				f.mu.Unlock()
			}
		}()
	}
	return f.draining
}

// await returns when all that is queued has been written, or after patience.
func (f *Fallback) await(patience time.Duration) {
	if drained := f.drain(); drained != nil {
		select {
		case <-drained:
		case <-time.After(patience):
		}
	}
}

// flush returns when all that was queued before the call has been written.
func (f *Fallback) flush() {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	entries := f.queue
	f.queue, f.spare, f.bytes = f.spare, nil, 0
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.unwritten -= len(entries)
	}()

	for i := range entries {
		out := f.lines
		if entries[i].notice {
			out = f.notices
		}
		f.buf = append(entries[i].Append(f.buf[:0]), '\n')
		write(out, f.buf)
	}
	if cap(entries) <= 16 {
		f.spare = entries[:0]
	}
}

// write ignores an error, and a panic, since there is nowhere left to report to.
func write(out io.Writer, line []byte) {
	defer func() { _ = recover() }()
	_, _ = out.Write(line)
}
