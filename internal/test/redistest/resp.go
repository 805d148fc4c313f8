package redistest

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// clientBuffer is the size of go-redis's write buffer.
const clientBuffer = 32 << 10

// A frame is one RESP value.
type frame struct {
	raw     []byte
	strings []string // its bulk strings: for a command, the name and arguments
}

// read appends the next value, with everything nested in it.
func (f *frame) read(r *bufio.Reader) error {
	for values := 1; values > 0; values-- {
		line, err := r.ReadString('\n')
		if err != nil {
			return err
		}
		f.raw = append(f.raw, line...)
		if !strings.Contains("*~>%$=!", line[:1]) {
			continue
		}
		n, err := strconv.Atoi(strings.TrimSpace(line[1:]))
		switch kind := line[0]; {
		case err != nil:
			return fmt.Errorf("bad RESP length: %w", err)
		case n < 0: // null
		case kind == '%':
			values += 2 * n
		case kind == '*', kind == '~', kind == '>':
			values += n
		default:
			start := len(f.raw)
			f.raw = append(f.raw, make([]byte, n+len("\r\n"))...)
			if _, err := io.ReadFull(r, f.raw[start:]); err != nil {
				return err
			}
			f.strings = append(f.strings, string(f.raw[start:start+n]))
		}
	}
	return nil
}

// A pipeline is what a client sends before it waits for replies.
type pipeline struct {
	raw      []byte
	commands [][]string
	execEnd  int // the offset in raw just past the first EXEC, or 0
}

// readPipeline reads commands until the client seems to be waiting: it is
// outside MULTI and has sent nothing more. RESP marks no such end, so where a
// full write buffer could explain the pause, more decides.
func readPipeline(r *bufio.Reader, more func() bool) (pipeline, error) {
	var p pipeline
	for inMulti := false; ; {
		f := frame{raw: p.raw}
		if err := f.read(r); err != nil {
			return p, err
		}
		p.raw, p.commands = f.raw, append(p.commands, f.strings)
		switch {
		case f.is("multi"):
			inMulti = true
		case f.is("discard"):
			inMulti = false
		case f.is("exec"):
			inMulti = false
			if p.execEnd == 0 {
				p.execEnd = len(p.raw)
			}
		}
		if !inMulti && r.Buffered() == 0 && (len(p.raw)%clientBuffer != 0 || !more()) {
			return p, nil
		}
	}
}

func (f *frame) is(command string) bool {
	return slices.EqualFunc(f.strings, []string{command}, strings.EqualFold)
}
