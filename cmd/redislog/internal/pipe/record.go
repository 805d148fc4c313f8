package pipe

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redislog/redislog/cmd/redislog/internal/levels"
	"github.com/redislog/redislog/internal/line"
)

const (
	byteOrderMark = "\ufeff"
	maxPriority   = 191
	blanks        = " \t\r"
)

// A parser makes records of lines.
type parser struct {
	level   slog.Level
	pc      uintptr
	members []line.Member // reused
	attrs   []slog.Attr   // reused
}

func newParser(level slog.Level) *parser {
	// The handler walks the stack for every record that has no program counter.
	var pc [1]uintptr
	runtime.Callers(1, pc[:])
	return &parser{level: level, pc: pc[0]}
}

// record parses the start of a line of the given length, unless the line is blank.
func (p *parser) record(line []byte, length int) (r slog.Record, ok bool) {
	whole := length == len(line)
	r.Level, r.PC = p.level, p.pc
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	if priority, rest, ok := cutPriority(line); ok {
		r.Level, line = levels.Syslog(priority), bytes.TrimLeft(rest, blanks+byteOrderMark)
	}
	if line = bytes.TrimRight(line, blanks); len(line) == 0 && whole {
		return r, false
	}
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte(string(utf8.RuneError)))
	}

	switch object := bytes.TrimLeft(line, blanks); {
	case !whole:
		r.Message = string(line) + "…"
		r.AddAttrs(slog.Int("truncated", length))
	case object[0] == '{' && json.Valid(object):
		p.fill(&r, string(object))
	default:
		r.Message = string(line)
	}
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	return r, true
}

// cutPriority splits off syslog's "<PRI>".
func cutPriority(line []byte) (priority uint8, rest []byte, ok bool) {
	if len(line) == 0 || line[0] != '<' {
		return 0, nil, false
	}
	digits, _, closed := strings.Cut(string(line[1:min(len(line), len("<191>"))]), ">")
	n, err := strconv.ParseUint(digits, 10, 8)
	if !closed || err != nil || n > maxPriority {
		return 0, nil, false
	}
	return uint8(n), line[len(digits)+len("<>"):], true
}
