package viewer

import (
	"log/slog"
	"slices"

	"github.com/redislog/redislog"
)

// A severity is an index into severities, and into [redislog.Service.Totals].
type severity int

var (
	severities = []string{"debug", "info", "warning", "error", "critical"}
	levels     = []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError, redislog.LevelCritical}
)

const (
	debug severity = iota
	info
	_
	_
	critical
)

// severityNamed returns a negative severity for an unknown name.
func severityNamed(name string) severity { return severity(slices.Index(severities, name)) }

func (s severity) String() string { return severities[s] }
