package viewer_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
	"github.com/redislog/redislog/viewer"
)

func TestMetricsCountAcrossHoursAndFailWithRedis(t *testing.T) {
	server, client := redistest.Mini(t)
	now := time.Date(2025, 3, 4, 12, 30, 0, 0, time.UTC)
	server.SetTime(now)
	h := redislog.NewHandler(client, redislog.WithName("api"), redislog.WithBuffering(time.Hour), redislog.WithWaitLevel(redislog.LevelCritical), redislog.WithTimeout(time.Minute))
	for ago := 180; ago >= 0; ago-- {
		at := now.Add(-time.Duration(ago) * time.Minute)
		if h.Handle(t.Context(), slog.NewRecord(at, slog.LevelInfo, "served", 0)); ago < 10 {
			h.Handle(t.Context(), slog.NewRecord(at, slog.LevelError, fmt.Sprintf("order %d failed", ago), 0))
		}
	}
	if err := h.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	scrape := func() *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		viewer.Metrics(redislog.NewReader(client)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		return response
	}

	body := scrape().Body.String()
	for _, want := range []string{
		`redislog_records_total{name="api",severity="info"} 181`,
		`redislog_records_total{name="api",severity="error"} 10`,
		`redislog_records_total{name="api",severity="critical"} 0`,
		`redislog_new_messages{name="api",severity="info"} 0`,
		`redislog_new_messages{name="api",severity="error"} 1`,
	} {
		if !strings.Contains(body, want+"\n") {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
	// Zeros would read as a reset of every counter.
	client.Close()
	if response := scrape(); response.Code != http.StatusServiceUnavailable || strings.Contains(response.Body.String(), "redislog_") {
		t.Errorf("without Redis: %d %s", response.Code, response.Body)
	}
}
