package viewer_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// A poller asks as the page's script does.
type poller struct {
	h              http.Handler
	query          string
	visit, version string
	lists          map[string][]string
	wire           int // the bytes of the last answer as it was sent
}

func newPoller(h http.Handler, query string) *poller {
	return &poller{h: h, query: query, visit: fmt.Sprintf("%016x", rand.Uint64()), lists: make(map[string][]string)}
}

// poll brings the lists up to date, and returns the bytes of the answer before compression.
func (p *poller) poll(tb testing.TB) int {
	w, r := httptest.NewRecorder(), httptest.NewRequest("GET", fmt.Sprintf("/?%s&poll=%s&poll.have=%s", p.query, p.visit, p.version), nil)
	r.Header.Set("Accept-Encoding", "gzip")
	p.h.ServeHTTP(w, r)
	body := w.Body.Bytes()
	if p.wire = len(body); w.Header().Get("Content-Encoding") == "gzip" {
		body = redistest.Must(io.ReadAll(redistest.Must(gzip.NewReader(w.Body))))
	}
	var update struct {
		Version string
		Lists   map[string][]struct {
			Row        string
			Start, End int
		}
	}
	if err := json.Unmarshal(body, &update); err != nil {
		tb.Errorf("%v: %.200s", err, body)
	}
	for name, pieces := range update.Lists {
		var rows []string
		for _, piece := range pieces {
			if rows = append(rows, p.lists[name][piece.Start:piece.End]...); piece.Row != "" {
				rows = append(rows, piece.Row)
			}
		}
		p.lists[name] = rows
	}
	p.version = update.Version
	return len(body)
}

func TestPollsAddUpToThePage(t *testing.T) {
	t.Parallel()
	server, client := redistest.Mini(t)
	now := time.Now()
	server.SetTime(now) // no new minute moves the charts
	for i := range 20 {
		write(t, client, fmt.Sprint("s", i), slog.LevelInfo, now.Add(-time.Second), "served", 20)
	}
	h := viewerOf(client)
	all, filtered := newPoller(h, "tenant=7"), newPoller(h, "q=user%3D3")
	whole := all.poll(t)
	filtered.poll(t)
	idle := all.poll(t)
	t.Logf("the page took %d bytes, and then nothing new took %d", whole, idle)
	if idle > 400 {
		t.Error("that is too many")
	}

	write(t, client, "s7", slog.LevelInfo, now, "served", 10)
	var size int
	redistest.Eventually(t, "the new lines", func() bool {
		size = all.poll(t)
		return strings.Contains(all.lists["lines"][0], "user=9 ")
	})
	t.Logf("ten lines took %d bytes, and %d as sent", size, all.wire)
	if size > whole/10 || all.wire > 3000 {
		t.Error("that is too many")
	}
	for _, p := range []*poller{all, filtered} {
		fresh := newPoller(h, p.query)
		p.poll(t)
		fresh.poll(t)
		for _, name := range []string{"lines", "messages", "service-rows", "chart"} {
			if len(p.lists[name]) == 0 || !slices.Equal(p.lists[name], fresh.lists[name]) {
				t.Errorf("?%s: the %d %s differ from the %d of a new page", p.query, len(p.lists[name]), name, len(fresh.lists[name]))
			}
		}
	}
}

func TestOnlyThePagesOwnPollsAreCompressed(t *testing.T) {
	_, client := redistest.Mini(t)
	h := viewerOf(client)
	for site, want := range map[string]string{"same-origin": "gzip", "same-site": "", "cross-site": ""} {
		w, r := httptest.NewRecorder(), httptest.NewRequest("GET", "/?poll=0123456789abcdef", nil)
		r.Header = http.Header{"Accept-Encoding": {"gzip, br"}, "Sec-Fetch-Site": {site}}
		if h.ServeHTTP(w, r); w.Header().Get("Content-Encoding") != want {
			t.Errorf("from %s: %v", site, w.Header())
		}
	}
}

func TestLinksKeepTheViewAndEscapeIt(t *testing.T) {
	_, client := redistest.Mini(t)
	write(t, client, "a&b", slog.LevelError, time.Now(), `href="?x`, 1)
	page := expect(t, viewerOf(client), `app="><b>&level=info&q=x&open=0123456789abcdef`, http.StatusOK,
		`href="?app=&#34;&gt;&lt;b&gt;&amp;q=x&amp;name=a%26b&amp;level=error"`, `href="?app=&#34;&gt;&lt;b&gt;"`, `href=&#34;?x<`)
	if link := regexp.MustCompile(`href="[^"]*0123456789abcdef|"><b>[^0-9]`).FindString(page); link != "" {
		t.Errorf("the page has %s", link)
	}
}

// BenchmarkFleet has 50 pages with various filters all ask at the same instant, once
// a second, while 10 lines a second are logged. Give it -benchtime 10x.
func BenchmarkFleet(b *testing.B) {
	for _, services := range []int{5, 500} {
		client := redistest.Start(b).Client()
		for i := range services {
			for level, n := range map[slog.Level]int{slog.LevelInfo: 100, slog.LevelWarn: 10, slog.LevelError: 10} {
				for _, message := range []string{"order taken", "cart # was saved", "slow query"} {
					write(b, client, fmt.Sprint("service-", i), level, time.Now(), message, n/3)
				}
			}
		}
		h := viewerOf(client)
		var pages []*poller
		for i := range 50 {
			queries := []string{"", "level=error", fmt.Sprint("name=service-", i%services), fmt.Sprint("q=user%3D", i), fmt.Sprint("q=absent", i)}
			pages = append(pages, newPoller(h, queries[i%len(queries)]))
		}
		redistest.Eventually(b, "every service to be read", func() bool { return !strings.Contains(request(h, "GET", "").Body.String(), "still reading") })
		for _, p := range pages {
			p.poll(b)
		}
		for _, ask := range []struct {
			name string
			size func(*poller) int
		}{
			{"poll", func(p *poller) int { p.poll(b); return p.wire }},
			{"load", func(p *poller) int { return request(h, "GET", p.query).Body.Len() }},
		} {
			b.Run(fmt.Sprintf("services=%d/%s", services, ask.name), func(b *testing.B) {
				var rounds []time.Duration
				var sizes []int
				for b.Loop() {
					for range 10 {
						slog.New(redislog.NewHandler(client, redislog.WithName(fmt.Sprint("service-", rand.IntN(services))))).Info("order taken", "user", 7, "path", "/cart")
					}
					time.Sleep(time.Second)
					var first int
					rounds = append(rounds, redistest.Timed(func() {
						var wg sync.WaitGroup
						wg.Go(func() { first = ask.size(pages[0]) })
						for _, p := range pages[1:] {
							wg.Go(func() { ask.size(p) })
						}
						wg.Wait()
					}))
					sizes = append(sizes, first)
				}
				slices.Sort(rounds)
				slices.Sort(sizes)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(rounds[len(rounds)/2].Seconds()*1000, "ms/median-round")
				b.ReportMetric(rounds[len(rounds)-1].Seconds()*1000, "ms/worst-round")
				b.ReportMetric(float64(sizes[len(sizes)/2]), "B/answer")
			})
		}
	}
}
