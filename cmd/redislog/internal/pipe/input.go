package pipe

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

const (
	// MaxLineBytes is the longest line that is parsed. Of a longer one only the
	// start is kept, as text.
	MaxLineBytes = 16 << 20

	chunkBytes = 32 << 10 // less than a pipe holds, so that a full chunk means a backlog

	// moment is the silence after which no more of a record is expected. Once told
	// to stop, reading goes on until such a silence, and for at most drainLimit.
	moment     = 250 * time.Millisecond
	drainLimit = 2 * time.Second
)

var (
	errBacklog = errors.New("stopped with lines still unread")
	errUTF16   = errors.New("the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8")
)

func isUTF16(start string) bool {
	return (strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")) && strings.Contains(start, "\x00")
}

// An input comes to an end soon after its context does. Standard input cannot be
// interrupted, so another goroutine reads it.
type input struct {
	stop     <-chan struct{} // nil once it has been noticed
	deadline time.Time
	behind   bool

	asked    bool
	requests chan struct{}
	chunks   chan chunk
}

type chunk struct {
	data string
	err  error
}

func newInput(ctx context.Context, r io.Reader) *input {
	in := &input{stop: ctx.Done(), requests: make(chan struct{}, 1), chunks: make(chan chunk, 1)}
	go func() {
		buf := make([]byte, chunkBytes)
		for range in.requests {
			n, err := r.Read(buf)
			in.chunks <- chunk{string(buf[:n]), err}
		}
	}()
	return in
}

func (in *input) close() { close(in.requests) }

// next returns the next chunk. If the caller is impatient, it returns nothing after a moment's silence.
func (in *input) next(impatient bool) (string, error) {
	stopping := !in.deadline.IsZero()
	if stopping && !in.asked && time.Now().After(in.deadline) {
		if in.behind {
			return "", errBacklog
		}
		return "", io.EOF
	}
	if !in.asked {
		in.asked = true
		in.requests <- struct{}{}
	}
	var silence <-chan time.Time
	if impatient || stopping {
		silence = time.After(moment)
	}
	select {
	case c := <-in.chunks:
		in.asked, in.behind = false, len(c.data) == chunkBytes
		return c.data, c.err
	case <-in.stop:
		in.stop, in.deadline = nil, time.Now().Add(drainLimit)
	case <-silence:
		if stopping {
			return "", io.EOF
		}
	}
	return "", nil
}

// A splitter ends a line at LF or CR. The blank line inside a CRLF does no harm.
type splitter struct{ unfinished pieces }

// split visits the lines that data completes, each with its length. That is more
// than the text's if the line is over MaxLineBytes.
func (s *splitter) split(data string, isLast bool, visit func(text string, length int)) {
	end := strings.LastIndexAny(data, "\r\n") + 1
	for ended := range strings.Lines(data[:end]) {
		for more := true; more; {
			var text string
			text, ended, more = strings.Cut(strings.TrimSuffix(ended, "\n"), "\r")
			visit(s.unfinished.end(text))
		}
	}
	if isLast {
		visit(s.unfinished.end(data[end:]))
	} else {
		s.unfinished.add(data[end:])
	}
}

// pieces are the start of a line. Past MaxLineBytes, they are as much as Redis would keep.
type pieces struct {
	text   []byte
	length int
}

func (p *pieces) add(piece string) {
	if p.length += len(piece); p.length <= MaxLineBytes {
		p.text = append(p.text, piece...)
	} else if room := schema.MaxLineBytes - len(p.text); room > 0 {
		p.text = append(p.text, piece[:min(room, len(piece))]...)
	} else {
		p.text = p.text[:schema.MaxLineBytes]
	}
}

// end returns the line of which last is the last piece, and its length.
func (p *pieces) end(last string) (text string, length int) {
	if p.length == 0 {
		return last, len(last)
	}
	p.add(last)
	text, length = string(p.text), p.length
	*p = pieces{}
	return text, length
}

// withoutColour removes a terminal's escape sequences.
func withoutColour(text string) string {
	plain, rest, found := strings.Cut(text, "\x1b")
	if !found {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for b.WriteString(plain); found; b.WriteString(plain) {
		var end int
		switch at(rest, 0) {
		case '[':
			end = 1 + span(rest[1:], func(c byte) bool { return ' ' <= c && c < '@' })
		case ']': // a title or a link, which ends at BEL or at the next sequence
			end = span(rest, func(c byte) bool { return c != '\a' && c != '\x1b' })
		default:
			end = span(rest, func(c byte) bool { return ' ' <= c && c < '0' })
		}
		if c := at(rest, end); c == '\a' || '0' <= c && c <= '~' {
			end++
		}
		plain, rest, found = strings.Cut(rest[end:], "\x1b")
	}
	return b.String()
}
