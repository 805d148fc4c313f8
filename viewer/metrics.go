package viewer

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// Metrics returns a handler that serves, in Prometheus's text format, for every name and severity:
//
//	redislog_records_total  a counter of the records that all replicas have logged
//	redislog_new_messages   a gauge of the messages first seen in the last hour and still coming
//
// The figures are those of the whole Redis, so scrape them in one place. A scrape is
// a few round trips for any number of names, and gets a 503 if Redis cannot be read.
// No logged text is served but the names.
func Metrics(reader *redislog.Reader) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ranking, err := reader.Common(r.Context(), redislog.Query{Limit: 1, Fold: true})
		if err != nil {
			http.Error(w, "Cannot read Redis. "+describe(err), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetric(w, "redislog_records_total", "counter", "Records logged.", ranking.Activity,
			func(a redislog.Activity) int64 { return a.Records })
		writeMetric(w, "redislog_new_messages", "gauge", "Messages first seen in the last hour and still coming.", ranking.Activity,
			func(a redislog.Activity) int64 { return int64(a.NewMessages) })
	})
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func writeMetric(w io.Writer, metric, kind, help string, activity []redislog.Activity, value func(redislog.Activity) int64) {
	sums := make(map[string][]int64) // two names can have one label
	for _, a := range activity {
		name := labelEscaper.Replace(show.Text(a.Name))
		if sums[name] == nil { // a series must be there at zero for Prometheus to see its first increase
			sums[name] = make([]int64, len(show.Severities))
		}
		sums[name][show.SeverityNamed(a.Severity)] += value(a)
	}
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", metric, help, kind)
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		for i, sum := range sums[name] {
			fmt.Fprintf(w, "%s{name=\"%s\",severity=\"%s\"} %d\n", metric, name, show.Severity(i), sum)
		}
	}
}
