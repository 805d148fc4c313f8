package show

import (
	"log/slog"
	"testing"
	"time"

	"github.com/redislog/redislog"
)

func TestLabels(t *testing.T) {
	now := time.Now()
	for want, got := range map[string]string{
		"critical":             Level(redislog.Line{Severity: "critical", Level: redislog.LevelCritical}),
		"info (INFO+2)":        Level(redislog.Line{Severity: "info", Level: slog.LevelInfo + 2}),
		"(no message)":         Message(" "),
		"46m ago":              Age(now.Add(-46*time.Minute), now),
		"0s ago":               Age(now.Add(time.Second), now),
		"in the future":        Age(now.Add(time.Hour), now),
		"unknown":              Age(time.Time{}, now),
		"panic\n\tmain.go\\r1": Block("panic\r\n\tmain.go\r1"),
	} {
		check(t, "label", want, got)
	}
}
