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

func TestTextShowsControlsAndKeepsLanguage(t *testing.T) {
	for in, want := range map[string]string{
		"a\x1b[2J\r\n\t\x7f":         `a\x1b[2J\r\n\t\x7f`,
		"\u009b\x9b\u202e\u061c":     `\u009b\x9b\u202e\u061c`,
		`C:\tmp "é" 日本 � שלום`:       `C:\tmp "é" 日本 � שלום`,
		"\U0001f469\u200d\U0001f4bb": "\U0001f469\u200d\U0001f4bb",
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}
