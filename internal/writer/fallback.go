package writer

import (
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/line"
)

// fallback is where lines go that Redis has not confirmed. They are queued
// under the writer's lock, which fixes their order, and written outside it.
type fallback struct {
	out  io.Writer
	name string

	unwritten atomic.Int64

	mu    sync.Mutex
	queue []line.Line

	writing sync.Mutex
	spare   []line.Line
	buf     []byte
}

func (f *fallback) push(lines ...line.Line) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue = append(f.queue, lines...)
	f.unwritten.Add(int64(len(lines)))
}

func (f *fallback) add(text string) { f.push(line.Line{Text: text}) }

// addHeld takes the held lines of batches, and says how many it came too late for.
func (f *fallback) addHeld(batches []*batch.Batch) {
	var superseded uint64
	for _, b := range batches {
		lines, n := b.TakeHeld()
		f.push(lines...)
		superseded += n
	}
	if superseded > 0 {
		f.notice(slog.LevelWarn, "older buffered lines had been superseded and cannot be written here", nil, slog.Uint64("superseded", superseded))
	}
}

// notice queues a line about the handler itself, in the same JSON as the rest.
func (f *fallback) notice(level slog.Level, message string, cause error, attrs ...slog.Attr) {
	r := slog.NewRecord(time.Now(), level, "redislog: "+message, 0)
	r.AddAttrs(slog.String("name", f.name))
	if cause != nil {
		r.AddAttrs(slog.String("cause", cause.Error()))
	}
	r.AddAttrs(attrs...)
	f.push(line.Line{Format: line.Plain, Record: r})
}

// flush returns when all that was queued before the call has been written.
func (f *fallback) flush() {
	if f.unwritten.Load() == 0 {
		return
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	lines := f.queue
	f.queue, f.spare = f.spare, nil
	f.mu.Unlock()

	for i := range lines {
		f.buf = append(append(f.buf[:0], lines[i].String()...), '\n')
		_, _ = f.out.Write(f.buf) // there is nowhere left to report to
	}
	f.unwritten.Add(-int64(len(lines)))
	clear(lines)
	f.spare = lines[:0]
}
