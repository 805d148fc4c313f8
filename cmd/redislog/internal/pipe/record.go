package pipe

import (
	"bytes"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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
func (p *parser) record(raw []byte, length int) (r slog.Record, ok bool) {
	whole := length == len(raw)
	r.Level, r.PC = p.level, p.pc
	raw = bytes.TrimPrefix(raw, []byte(byteOrderMark))
	if priority, rest, ok := cutPriority(raw); ok {
		r.Level, raw = line.SyslogLevel(priority), bytes.TrimLeft(rest, blanks+byteOrderMark)
	}
	if raw = bytes.TrimRight(raw, blanks); len(raw) == 0 && whole {
		return r, false
	}
	if !utf8.Valid(raw) {
		raw = bytes.ToValidUTF8(raw, []byte(string(utf8.RuneError)))
	}

	switch text := string(raw); {
	case !whole:
		r.Message = text + "…"
		r.AddAttrs(slog.Int("truncated", length))
	case !p.fill(&r, text):
		r.Message = text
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
