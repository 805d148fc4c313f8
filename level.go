package redislog

import "log/slog"

// LevelCritical is the lowest level that is stored under the severity "critical".
const LevelCritical = slog.LevelError + 4

// A severity is a band of levels that share their keys.
type severity int

// severities gives each severity its name and its conventional level, mildest first.
var severities = [...]struct {
	name  string
	level slog.Level
}{
	{"debug", slog.LevelDebug},
	{"info", slog.LevelInfo},
	{"warning", slog.LevelWarn},
	{"error", slog.LevelError},
	{"critical", LevelCritical},
}

func severityOf(level slog.Level) severity {
	s := 0
	for s+1 < len(severities) && level >= severities[s+1].level {
		s++
	}
	return severity(s)
}

func (s severity) String() string { return severities[s].name }
