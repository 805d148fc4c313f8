package line

import (
	"log/slog"
	"strings"
)

const (
	trace    = slog.LevelDebug - 4
	notice   = slog.LevelInfo + 2
	critical = slog.LevelError + 4
)

// ParseLevel returns the level that loggers mean by name, in any letter case.
func ParseLevel(name string) (level slog.Level, ok bool) {
	var buf nameBuffer
	name = strings.TrimSpace(name)
	switch string(buf.lower(name)) {
	case "trace", "trc", "trac", "trce", "vrb", "verbose", "finer", "finest", "silly":
		return trace, true
	case "debug", "dbg", "debu", "dbug", "fine":
		return slog.LevelDebug, true
	case "info", "inf", "information", "informational":
		return slog.LevelInfo, true
	case "notice", "noti":
		return notice, true
	case "warn", "warning", "warni", "wrn":
		return slog.LevelWarn, true
	case "error", "err", "erro", "eror", "severe":
		return slog.LevelError, true
	case "critical", "crit", "criti", "fatal", "ftl", "fata", "crt", "panic", "pani", "pnc", "dpanic", "alert", "emerg", "emergency":
		return critical, true
	}
	if name == "" || !isDigit(name[len(name)-1]) || strings.IndexAny(name, "+-") < 1 {
		return 0, false // without the cost of an error
	}
	err := level.UnmarshalText([]byte(name)) // such as "ERROR+4"
	return level, err == nil
}

// LetterLevel returns the level that one capital letter stands for.
func LetterLevel(letter string) (slog.Level, bool) {
	if i := strings.Index("VDIWEF", letter); len(letter) == 1 && i >= 0 {
		return trace + slog.Level(i)*4, true
	}
	return 0, false
}

// SyslogLevel returns the level of a syslog priority, which is a facility and a severity.
func SyslogLevel(priority uint8) slog.Level {
	return [...]slog.Level{critical, critical, critical, slog.LevelError, slog.LevelWarn, notice, slog.LevelInfo, slog.LevelDebug}[priority%8]
}

// numberedLevel returns the level that n most likely stands for: as in slog, in syslog,
// or in pino and Bunyan. Where the first two disagree, at 0, it is slog's Info.
func numberedLevel(n int) (level slog.Level, ok bool) {
	switch {
	case -8 <= n && n <= 12 && n%4 == 0:
		return slog.Level(n), true
	case 1 <= n && n <= 7:
		return SyslogLevel(uint8(n)), true
	case 10 <= n && n <= 60 && n%10 == 0:
		return trace + slog.Level(n/10-1)*4, true
	}
	return 0, false
}
