package redislog

import (
	"log/slog"
	"slices"
)

// LevelCritical is the lowest level that is stored under the severity "critical".
const LevelCritical = slog.LevelError + 4

// A Severity is a band of levels whose records share their keys.
type Severity struct {
	Name  string     // as in keys, and in what a [Reader] returns
	Level slog.Level // where the band begins; "debug" also takes every level below
}

var severities = [...]Severity{
	{"debug", slog.LevelDebug},
	{"info", slog.LevelInfo},
	{"warning", slog.LevelWarn},
	{"error", slog.LevelError},
	{"critical", LevelCritical},
}

// Severities returns the five severities, mildest first.
func Severities() []Severity { return slices.Clone(severities[:]) }

// SeverityOf returns the severity under which records of a level are stored.
func SeverityOf(level slog.Level) Severity { return severities[severityOf(level)] }

// A severity is an index into severities.
type severity int

func severityOf(level slog.Level) severity {
	s := 0
	for s+1 < len(severities) && level >= severities[s+1].Level {
		s++
	}
	return severity(s)
}

func (s severity) String() string { return severities[s].Name }
