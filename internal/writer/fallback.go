package writer

import (
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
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

	unwritten atomic.Int64              // bytes that are queued, or being written
	noticed   atomic.Pointer[time.Time] // when the last notice was queued

	// writing is held around Writes, which may block. A wait for a mutex would stop
	// synctest's clock, and a Cond would let one busy goroutine starve the rest.
	writing chan struct{}

	mu      sync.Mutex
	queue   []entry
	flushed chan struct{} // if not nil, a goroutine is about to flush, and the next flush closes it
}

type entry struct {
	out  io.Writer
	line []byte
}

// NewFallback returns a Fallback for the application name. It never calls Write twice at once.
func NewFallback(lines, notices io.Writer, name string) *Fallback {
	return &Fallback{lines: lines, notices: notices, name: name, writing: make(chan struct{}, 1)}
}

func (f *Fallback) push(out io.Writer, l *line.Line) {
	if out == io.Discard {
		return
	}
	e := entry{out, append(l.Append(nil), '\n')}
	f.unwritten.Add(int64(len(e.line)))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, e)
}

// add queues the line of a call, which must then finish.
func (f *Fallback) add(l *line.Line) { f.push(f.lines, l) }

// offer queues a line that no call will wait for, if there is room.
func (f *Fallback) offer(l *line.Line) bool {
	if f.unwritten.Load() > maxQueuedBytes {
		return false
	}
	f.add(l)
	f.flushLater()
	return true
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
	f.noticed.Store(new(r.Time))
	f.push(f.notices, &l)
	f.flushLater()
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

// finish ends a call whose line has been added. If lines are discarded, it only gives a new notice a moment.
func (f *Fallback) finish() {
	if f.lines != io.Discard {
		f.flush()
	} else {
		f.allowMoment(f.noticed.Load())
	}
}

// allowMoment waits for what was queued at the given time, if any, while that is recent.
func (f *Fallback) allowMoment(queued *time.Time) {
	if queued != nil {
		f.await(fallbackPatience - time.Since(*queued))
	}
}

// flushLater has a goroutine flush, and returns a channel that is closed once it has.
func (f *Fallback) flushLater() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.flushed == nil {
		f.flushed = make(chan struct{})
		go f.flush()
	}
	return f.flushed
}

// await returns when all that is queued has been written, or after patience.
func (f *Fallback) await(patience time.Duration) {
	if f.unwritten.Load() > 0 && patience > 0 {
		select {
		case <-f.flushLater():
		case <-time.After(patience):
		}
	}
}

// flush returns when all that was queued before the call has been written.
func (f *Fallback) flush() {
	f.writing <- struct{}{}
	defer func() { <-f.writing }()
	f.mu.Lock()
	entries, flushed := f.queue, f.flushed
	f.queue, f.flushed = nil, nil
	f.mu.Unlock()

	for _, e := range entries {
		e.write()
		f.unwritten.Add(-int64(len(e.line)))
	}
	if flushed != nil {
		close(flushed)
	}
}

// write ignores an error, and a panic, since there is nowhere left to report to.
func (e entry) write() {
	defer func() { _ = recover() }()
	_, _ = e.out.Write(e.line)
}
