package viewer

import (
	"bytes"
	"fmt"
	"net/http"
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
		w.Write(exposition(ranking.Activity))
	})
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func exposition(activity []redislog.Activity) []byte {
	type series struct{ name, severity string }
	type figures struct{ records, newMessages int64 }
	var names []string
	known, sums := make(map[string]bool), make(map[series]figures)
	for _, a := range activity {
		name := labelEscaper.Replace(show.Text(a.Name))
		if !known[name] {
			known[name], names = true, append(names, name)
		}
		sum := sums[series{name, a.Severity}]
		sums[series{name, a.Severity}] = figures{sum.records + a.Records, sum.newMessages + int64(a.NewMessages)}
	}

	var b bytes.Buffer
	severities := redislog.Severities()
	write := func(metric, kind, help string, value func(figures) int64) {
		fmt.Fprintf(&b, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", metric, help, kind)
		for _, name := range names {
			// A series must be there at zero for Prometheus to see its first increase.
			for _, s := range severities {
				fmt.Fprintf(&b, "%s{name=\"%s\",severity=\"%s\"} %d\n", metric, name, s.Name, value(sums[series{name, s.Name}]))
			}
		}
	}
	write("redislog_records_total", "counter", "Records logged.", func(f figures) int64 { return f.records })
	write("redislog_new_messages", "gauge", "Messages first seen in the last hour and still coming.", func(f figures) int64 { return f.newMessages })
	return b.Bytes()
}
