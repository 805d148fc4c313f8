package metrics

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
	"github.com/redislog/redislog/viewer"
)

func TestPrometheusParsesTheMetrics(t *testing.T) {
	client := redistest.Start(t).Client()
	for _, name := range []string{"api", `back\slash`, "日本", "api"} {
		slog.New(redislog.NewHandler(client, redislog.WithName(name), redislog.WithTimeout(time.Minute))).Error("failed")
	}
	// Other writers do not clean their names.
	client.LPush(t.Context(), "recent:a\"b\n\xff:info", "hello")

	response := httptest.NewRecorder()
	viewer.Metrics(redislog.NewReader(client)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if format := expfmt.ResponseFormat(response.Header()); format.FormatType() != expfmt.TypeTextPlain {
		t.Errorf("the format is %q", format)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		t.Fatal(err)
	}

	for metric, want := range map[string]dto.MetricType{"redislog_records_total": dto.MetricType_COUNTER, "redislog_new_messages": dto.MetricType_GAUGE} {
		if family := families[metric]; family.GetType() != want || len(family.GetMetric()) != 4*len(redislog.Severities()) {
			t.Errorf("%s is a %v of %d series", metric, family.GetType(), len(family.GetMetric()))
		}
	}
	errors := make(map[string]float64)
	for _, m := range families["redislog_records_total"].GetMetric() {
		if name, severity := m.GetLabel()[0], m.GetLabel()[1]; severity.GetValue() == "error" {
			errors[name.GetValue()] = m.GetCounter().GetValue()
		}
	}
	if diff := cmp.Diff(map[string]float64{"api": 2, `back\slash`: 1, "日本": 1, `a"b\n\xff`: 0}, errors); diff != "" {
		t.Errorf("errors by name (-want +got):\n%s", diff)
	}
}
