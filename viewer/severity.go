package viewer

import (
	"log/slog"
	"slices"

	"github.com/redislog/redislog"
)

// A severity is an index into severities, and into [redislog.Service.Totals].
type severity int

var (
	severities = redislog.Severities()

	debug    = severityOf(slog.LevelDebug)
	info     = severityOf(slog.LevelInfo)
	critical = severityOf(redislog.LevelCritical)
)

func severityOf(level slog.Level) severity { return severityNamed(redislog.SeverityOf(level).Name) }

// severityNamed returns a negative severity for an unknown name.
func severityNamed(name string) severity {
	return severity(slices.IndexFunc(severities, func(s redislog.Severity) bool { return s.Name == name }))
}

func severityNames() []string {
	names := make([]string, len(severities))
	for i, s := range severities {
		names[i] = s.Name
	}
	return names
}

func (s severity) String() string { return severities[s].Name }
