package pipe

import (
	"context"
	"errors"
	"io"
	"time"
)

const (
	// Once told to stop, reading goes on until the input has been quiet for
	// drainQuiet, and for at most drainLimit.
	drainQuiet = 250 * time.Millisecond
	drainLimit = 2 * time.Second

	chunkBytes = 32 << 10 // less than a pipe holds, so that a full chunk means a backlog
)

var errBacklog = errors.New("stopped with lines still unread")

// A drainer is a reader that comes to an end soon after its context does.
// Standard input cannot be interrupted, so another goroutine reads it.
type drainer struct {
	stop     <-chan struct{}
	deadline time.Time // zero until stop is noticed
	behind   bool

	requests chan struct{}
	chunks   chan chunk
	chunk    chunk // what Read has yet to pass on
}

type chunk struct {
	data []byte
	err  error
}

func newDrainer(ctx context.Context, in io.Reader) *drainer {
	d := &drainer{stop: ctx.Done(), requests: make(chan struct{}), chunks: make(chan chunk, 1)}
	go func() {
		buf := make([]byte, chunkBytes)
		for range d.requests {
			n, err := in.Read(buf)
			d.chunks <- chunk{buf[:n], err}
		}
	}()
	return d
}

func (d *drainer) close() { close(d.requests) }

func (d *drainer) Read(p []byte) (int, error) {
	if len(d.chunk.data) == 0 && d.chunk.err == nil {
		d.chunk = d.next()
		d.behind = len(d.chunk.data) == chunkBytes
	}
	n := copy(p, d.chunk.data)
	if d.chunk.data = d.chunk.data[n:]; len(d.chunk.data) > 0 {
		return n, nil
	}
	return n, d.chunk.err
}

func (d *drainer) next() chunk {
	if !d.deadline.IsZero() && time.Now().After(d.deadline) {
		if d.behind {
			return chunk{err: errBacklog}
		}
		return chunk{err: io.EOF}
	}
	d.requests <- struct{}{}
	if d.deadline.IsZero() {
		select {
		case c := <-d.chunks:
			return c
		case <-d.stop:
			d.deadline = time.Now().Add(drainLimit)
		}
	}
	select {
	case c := <-d.chunks:
		return c
	case <-time.After(drainQuiet):
		return chunk{err: io.EOF}
	}
}
