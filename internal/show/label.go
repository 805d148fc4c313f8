package show

import (
	"fmt"
	"strings"
	"time"

	"github.com/redislog/redislog"
)

// Age says in one unit how long before now t was, as in "5m ago". Clocks may differ by a minute.
func Age(t, now time.Time) string {
	const day = 24 * time.Hour
	switch d := now.Sub(t); {
	case t.IsZero():
		return "unknown"
	case d < -time.Minute:
		return "in the future"
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/day)
	}
}

// Level returns l's severity and, if its level is not a usual one, that too:
// "critical", but "info (INFO+2)".
func Level(l redislog.Line) string {
	if l.Level == redislog.SeverityOf(l.Level).Level {
		return l.Severity
	}
	return l.Severity + " (" + l.Level.String() + ")"
}

// Message returns text, or words that say there is none.
func Message(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(no message)"
	}
	return text
}
