// Package viewer serves a live, read-only page over a [redislog.Reader]: the
// services, their most common messages and their newest lines.
//
// The page shows logs to whoever can reach it, so mount it behind the
// application's own authentication.
package viewer

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/redislog/redislog"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns a handler that serves the page to GET and HEAD requests. It
// ignores the path and tells views apart by their query, so it works under any
// prefix, with or without [http.StripPrefix].
//
// All open pages share one read of Redis, at most once a second, whatever their
// filters. With no page open the handler runs no goroutine and sends nothing.
func New(reader *redislog.Reader) http.Handler {
	return &handler{cache{reader: reader}}
}

type handler struct{ cache cache }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the viewer is read-only", http.StatusMethodNotAllowed)
		return
	}
	q, err := parseQuery(r.URL.RawQuery)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case q.asset != "":
		header.Set("Cache-Control", "private, max-age=86400")
		a := assets[q.asset]
		respond(w, r, http.StatusOK, a.contentType, a.content)
	default:
		h.servePage(w, r, q)
	}
}

func (h *handler) servePage(w http.ResponseWriter, r *http.Request, q query) {
	p := newPage(h.cache.get(), q)
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, "page", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	status := http.StatusOK
	switch {
	case q.poll: // An error every second could get the application taken out of its load balancer.
	case p.Failure != "":
		status = http.StatusServiceUnavailable
	case p.Unknown:
		status = http.StatusNotFound
	}
	respond(w, r, status, "text/html; charset=utf-8", body.Bytes())
}

func respond(w http.ResponseWriter, r *http.Request, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		w.Write(body)
	}
}
