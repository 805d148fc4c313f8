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
	// maxParsedBytes is the longest line that is parsed. Of a longer one only the
	// start is kept, as text.
	maxParsedBytes = 16 << 20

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

// isUTF16 reports whether an input that begins so would be stored as garbage.
func isUTF16(start string) bool {
	return (strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")) && strings.Contains(start, "\x00")
}

type chunk struct {
	data string
	err  error
}

// readChunks visits what it reads from r, and "" after each moment of silence.
// It returns soon after ctx ends, with io.EOF unless it leaves a backlog.
func readChunks(ctx context.Context, r io.Reader, visit func(data string)) error {
	// Standard input cannot be interrupted, so another goroutine reads it.
	chunks, wanted := make(chan chunk, 1), make(chan struct{}, 1)
	defer close(wanted)
	go func() {
		buf := make([]byte, chunkBytes)
		for more := true; more; _, more = <-wanted {
			n, err := r.Read(buf)
			chunks <- chunk{string(buf[:n]), err}
		}
	}()

	var deadline time.Time // zero until ctx ends
	for stop, isFirst := ctx.Done(), true; ; {
		select {
		case <-stop:
			stop, deadline = nil, time.Now().Add(drainLimit)
		case <-time.After(moment):
			if !deadline.IsZero() {
				return io.EOF
			}
			visit("")
		case c := <-chunks:
			if isFirst && isUTF16(c.data) {
				return errUTF16
			}
			isFirst = false
			visit(c.data)
			switch {
			case c.err != nil:
				return c.err
			case deadline.IsZero() || time.Now().Before(deadline):
				wanted <- struct{}{}
			case len(c.data) == chunkBytes:
				return errBacklog
			default:
				return io.EOF
			}
		}
	}
}

// withLF makes a line feed of each CR. The blank line that this makes of a CRLF is skipped like any other.
func withLF(text string) string { return strings.ReplaceAll(text, "\r", "\n") }

// linesOf returns the lines of text that are not empty.
func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// pieces collects a line that comes in parts. Past maxParsedBytes, it holds only as much as Redis would keep.
type pieces struct {
	text   []byte
	length int
}

func (p *pieces) add(piece string) {
	p.text = append(p.text, piece...)
	if p.length += len(piece); p.length > maxParsedBytes {
		p.text = p.text[:schema.MaxLineBytes]
	}
}

// end returns the line of which last is the last piece, and its length,
// which is more than the text's if the line is over maxParsedBytes.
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
