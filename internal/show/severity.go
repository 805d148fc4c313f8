package show

import (
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/line"
)

// A Severity is an index into [Severities], and into [redislog.Service.Totals].
type Severity int

// Severities is [redislog.Severities], mildest first.
var Severities = redislog.Severities()

// SeverityNamed returns a negative Severity for an unknown name.
func SeverityNamed(name string) Severity {
	return Severity(slices.IndexFunc(Severities, func(s redislog.Severity) bool { return s.Name == name }))
}

// SeverityOf returns the Severity under which records of a level are stored.
func SeverityOf(level slog.Level) Severity { return SeverityNamed(redislog.SeverityOf(level).Name) }

// ParseLevel reads a level as a person types it, in a flag or a URL.
func ParseLevel(text string) (slog.Level, error) {
	level, ok := line.ParseLevel(text)
	if !ok {
		return 0, errors.New("want " + SeverityChoices())
	}
	return level, nil
}

func (s Severity) String() string { return Severities[s].Name }

// SeverityChoices lists the names for a person to choose from: "debug, info, … or critical".
func SeverityChoices() string {
	var names []string
	for _, s := range Severities {
		names = append(names, s.Name)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
