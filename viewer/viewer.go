// Package viewer serves a live, read-only page over a [redislog.Reader]: the
// services, their most common messages with their causes, and their newest lines.
//
// The page shows logs to whoever can reach it, so mount it behind the
// application's own authentication.
package viewer

// A request becomes a query (query.go). A cache gives it the snapshot of Redis that all
// pages share (cache.go, snapshot.go, service.go), and a page renders what the query
// selects as lists of rows (page.go). A poll is sent only the rows that it lacks (update.go).

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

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
func New(reader *redislog.Reader, opts ...Option) http.Handler {
	h := &handler{
		hour:   newCache(reader, hour),
		days:   newCache(reader, days),
		visits: memory[string, visit]{limit: maxVisits},
		paused: memory[int64, snapshot]{limit: maxPaused},
	}
	for _, opt := range opts {
		opt(h)
	}
	return h
}

// An Option changes the page that [New] serves.
type Option func(*handler)

// WithRedisName has the page say which Redis it reads, as in "db.example.com:6379".
// Everyone who sees the page sees the name, so leave any password out.
func WithRedisName(name string) Option { return func(h *handler) { h.redisName = name } }

type handler struct {
	redisName  string
	hour, days *cache
	visits     memory[string, visit]
	paused     memory[int64, snapshot] // by ID
}

const (
	maxVisits = 500
	maxPaused = 8
)

// A visit is what the server remembers of one open page. Forgetting it costs a
// longer answer, and the lines that Redis has trimmed since.
type visit struct {
	mu     sync.Mutex
	sent   sent
	search search
}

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
	case q.Visit != "":
		// A poll gets a 200 whatever has failed: an error every second could get the
		// application taken out of its load balancer.
		var body strings.Builder
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		encoder.Encode(h.page(q).update) // strings and numbers, into memory
		respond(w, r, http.StatusOK, "application/json", compress(w, r, body.String()))
	default:
		q.poll = poll{Visit: newID()}
		p := h.page(q)
		respond(w, r, p.status(), "text/html; charset=utf-8", render("page", p))
	}
}

// page returns the page that q asks for, with what its browser lacks of it.
func (h *handler) page(q query) *page {
	p := &page{query: q, RedisName: h.redisName}
	p.snapshot, p.Failure = h.hour.current()
	if q.paused != 0 {
		if p.snapshot = h.paused.get(q.paused); p.snapshot == nil {
			p.snapshot = h.paused.getOr(q.paused, h.hour.recent.get(q.paused))
		}
	}
	if p.counts = p.snapshot; q.Span == days && p.snapshot != nil {
		var failure string
		p.counts, failure = h.days.current()
		p.Failure = cmp.Or(p.Failure, failure)
	}
	v := h.visits.getOr(q.Visit, new(visit))
	v.mu.Lock()
	defer v.mu.Unlock()
	p.update = v.sent.update(p.lists(&v.search), q)
	if p.Title = p.title(); p.counts != nil {
		p.SnapshotID = p.snapshot.id()
	}
	return p
}

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// compress leaves alone what another site asks for: it could guess at logged
// text from the sizes of the answers to its queries.
func compress(w http.ResponseWriter, r *http.Request, body string) string {
	site := r.Header.Get("Sec-Fetch-Site")
	if len(body) < 500 || site != "" && site != "same-origin" || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		return body
	}
	var out strings.Builder
	z := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(z)
	z.Reset(&out)
	io.WriteString(z, body)
	z.Close()
	w.Header().Set("Content-Encoding", "gzip")
	return out.String()
}

func respond(w http.ResponseWriter, r *http.Request, status int, contentType string, body string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if r.Method != http.MethodHead {
		io.WriteString(w, body)
	}
}
