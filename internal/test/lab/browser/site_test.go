package browser

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
	"github.com/redislog/redislog/viewer"
)

// A site is an application that mounts the viewer in several ways.
type site struct {
	t       *testing.T
	url     string
	redis   *redistest.Server
	failing atomic.Bool // it answers as a proxy would without it

	mu      sync.Mutex
	servers []http.Handler // they take turns
	polls   []int          // the bytes of each answer, as sent
}

// start returns a site and a tab for a test that runs beside the others.
func start(t *testing.T) (*site, tab) {
	t.Parallel()
	redistest.ThisHour()
	s := &site{t: t, redis: redistest.Start(t)}
	s.restart()
	page := http.HandlerFunc(s.serve)
	mux := http.NewServeMux()
	mux.Handle("/{$}", page)
	mux.Handle("/bare", page)
	mux.Handle("/admin/logs/", page)
	mux.Handle("/stripped", http.StripPrefix("/stripped", page))
	mux.Handle("/stripped/", http.StripPrefix("/stripped/", page))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s, newTab(t)
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	if s.failing.Load() {
		http.Error(w, "bad gateway", http.StatusBadGateway)
		return
	}
	s.mu.Lock()
	server := s.servers[len(s.polls)%len(s.servers)]
	s.mu.Unlock()
	server.ServeHTTP(w, r)
	if r.URL.Query().Has("poll") {
		size, _ := strconv.Atoi(w.Header().Get("Content-Length"))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.polls = append(s.polls, size)
	}
}

// restart makes the application forget all that it has read.
func (s *site) restart() { s.balance(1) }

// balance replaces the application by n of them.
func (s *site) balance(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers = nil
	for range n {
		s.servers = append(s.servers, viewer.New(redislog.NewReader(s.redis.Client()), viewer.WithRedisName(s.redis.Addr)))
	}
}

// awaitPolls returns the sizes of the next n answers. The page has shown all but the last.
func (s *site) awaitPolls(n int) []int {
	s.t.Helper()
	sizes := func() []int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.polls
	}
	before := len(sizes())
	redistest.Eventually(s.t, "more polls", func() bool { return len(sizes()) >= before+n })
	return sizes()[before : before+n]
}

func (s *site) logger(name string, opts ...redislog.Option) *slog.Logger {
	return slog.New(s.handler(name, opts...))
}

func (s *site) handler(name string, opts ...redislog.Option) *redislog.Handler {
	return redislog.NewHandler(s.redis.Client(), append(opts, redislog.WithName(name), redislog.WithTimeout(time.Minute))...)
}

// log stores n records at once. A "#" in message becomes the record's number.
func (s *site) log(name string, level slog.Level, message string, n int, opts ...redislog.Option) {
	s.t.Helper()
	records := make([]slog.Record, n)
	for i := range records {
		records[i] = record(time.Now(), level, strings.ReplaceAll(message, "#", fmt.Sprint(i)), "request_id", fmt.Sprint("req-", i), "status", 200)
	}
	s.store(name, records, opts...)
}

func (s *site) store(name string, records []slog.Record, opts ...redislog.Option) {
	s.t.Helper()
	h := s.handler(name, append(opts, redislog.WithBuffering(time.Hour), redislog.WithWaitLevel(redislog.LevelCritical))...)
	for _, r := range records {
		h.Handle(s.t.Context(), r)
	}
	if err := h.Close(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func record(at time.Time, level slog.Level, message string, attrs ...any) slog.Record {
	r := slog.NewRecord(at, level, message, 0)
	r.Add(attrs...)
	return r
}

// stream logs so many lines a second until the test ends. Every tenth is an error.
func (s *site) stream(name string, rate int) {
	log, ticker := s.logger(name), time.NewTicker(time.Second/time.Duration(rate))
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		defer ticker.Stop()
		for i := 0; s.t.Context().Err() == nil; i++ {
			level := slog.LevelInfo
			if i%10 == 0 {
				level = slog.LevelError
			}
			log.Log(s.t.Context(), level, "streamed", "n", i)
			<-ticker.C
		}
	})
}
