// Package pipe turns the lines that other programs log into records.
package pipe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/schema"
)

const (
	// MaxLineBytes is the longest line that is parsed. Of a longer one only the
	// start is kept, as text.
	MaxLineBytes = 16 << 20

	bufferBytes = 64 << 10

	// firstWait is long enough for a handler to notice that Redis is down.
	firstWait = 500 * time.Millisecond
)

var errUTF16 = errors.New("the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8")

// Copy gives h a record for each line of in that is not blank, at level unless
// the line has its own. When ctx ends it still takes the input that is waiting.
// It leaves flushing h to the caller.
func Copy(ctx context.Context, h *redislog.Handler, in io.Reader, level slog.Level) error {
	input := newDrainer(ctx, in)
	defer input.close()
	lines := bufio.NewReaderSize(input, bufferBytes)
	p := newParser(level)
	// Until a handler knows that Redis is down it keeps only the newest lines of a
	// burst, and the others would never reach its fallback. So the first goes alone.
	awaitFirst := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstWait)
		defer cancel()
		h.Flush(ctx) // a failure shows on the fallback, and in the caller's own flush
	})

	for first := true; ; first = false {
		line, length, err := readLine(lines)
		if first && (bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff"))) && bytes.IndexByte(line, 0) >= 0 {
			return errUTF16
		}
		if r, ok := p.record(line, length); ok {
			h.Handle(context.Background(), r)
			awaitFirst()
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the input: %w", err)
		}
	}
}

// readLine returns a line without its newline, valid until the next call, and its
// length. Past MaxLineBytes it returns only as much as Redis would keep.
func readLine(in *bufio.Reader) (line []byte, length int, err error) {
	var long []byte
	for {
		line, err = in.ReadSlice('\n')
		line = bytes.TrimSuffix(line, []byte("\n"))
		length += len(line)
		more := err == bufio.ErrBufferFull
		switch {
		case long == nil && !more:
			return line, length, err
		case length <= MaxLineBytes:
			long = append(long, line...)
		default:
			long = long[:schema.MaxLineBytes]
		}
		if !more {
			return long, length, err
		}
	}
}
