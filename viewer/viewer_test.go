package viewer_test

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
	"github.com/redislog/redislog/viewer"
)

// write logs n records at the given time. A "#" in message becomes the record's number.
func write(tb testing.TB, client *redis.Client, name string, level slog.Level, at time.Time, message string, n int) {
	tb.Helper()
	h := redislog.NewHandler(client, redislog.WithName(name), redislog.WithRecentLimit(1000), redislog.WithBuffering(time.Hour), redislog.WithTimeout(time.Minute))
	for i := range n {
		r := slog.NewRecord(at, level, strings.ReplaceAll(message, "#", fmt.Sprint(i)), 0)
		r.Add("user", i, "path", "/cart", "status", 200)
		h.Handle(tb.Context(), r)
	}
	if err := h.Close(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

func viewerOf(client *redis.Client) http.Handler { return viewer.New(redislog.NewReader(client)) }

func request(h http.Handler, method, query string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, "/logs?"+query, nil))
	return w
}

func expect(t *testing.T, h http.Handler, query string, status int, texts ...string) string {
	t.Helper()
	w := request(h, "GET", query)
	if diff := cmp.Diff(status, w.Code); diff != "" {
		t.Errorf("status of ?%.60s (-want +got):\n%s", query, diff)
	}
	for _, text := range texts {
		if !strings.Contains(w.Body.String(), text) {
			t.Errorf("?%.60s lacks %q", query, text)
		}
	}
	return w.Body.String()
}

func TestBadParameterIsNamed(t *testing.T) {
	_, client := redistest.Mini(t)
	h := viewerOf(client)
	long := strings.Repeat("x", 6000)
	for _, query := range []string{
		"level=loud", "level=info&level=error", "q=" + long, "q=%zz", "q=%ff", "name=" + long,
		"open=7", "asset=page.html", "poll=yes", "since=1y", "more=all", "poll.paused=x", "other=" + strings.Repeat(long, 20),
	} {
		key, _, _ := strings.Cut(query, "=")
		expect(t, h, query, http.StatusBadRequest, fmt.Sprintf("parameter %q", key))
	}
	expect(t, h, "level=&q=&tenant=7", http.StatusOK, "Nothing has logged")
}

func TestOnlyGetAndHeadAreServed(t *testing.T) {
	_, client := redistest.Mini(t)
	h := viewerOf(client)
	for method, status := range map[string]int{"GET": 200, "HEAD": 200, "POST": 405, "DELETE": 405} {
		w := request(h, method, "")
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != status || (w.Body.Len() == 0) != (method == "HEAD") {
			t.Errorf("%s: status %d with %d bytes, want status %d", method, w.Code, w.Body.Len(), status)
		}
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: the policy %q is not strict", method, policy)
		}
	}
}

func TestNoiseHidesNoServiceOrSeverity(t *testing.T) {
	client := redistest.Start(t).Client()
	now := time.Now()
	write(t, client, "calm", slog.LevelInfo, now.Add(-time.Second), "all is well", 1)
	write(t, client, "noisy", slog.LevelError, now.Add(-time.Second), "rare failure", 1)
	write(t, client, "noisy", slog.LevelInfo, now, "chatter #", 1500)
	write(t, client, "noisy", slog.LevelWarn, now, "grumble #", 700)
	write(t, client, "noisy", slog.LevelWarn, now, "grumble #", 700)
	h := viewerOf(client)
	const asLine, asMessage = `<bdi>rare failure</bdi> <bdi`, `<bdi>rare failure</bdi></span>`
	expect(t, h, "", http.StatusOK, asMessage, "a lower bound")
	expect(t, h, "name=calm", http.StatusOK, "<bdi>all is well</bdi>")
	expect(t, h, "level=error", http.StatusOK, asLine, asMessage)
	expect(t, h, "level=ERR", http.StatusOK, asLine, asMessage)
	expect(t, h, "name=noisy&q=rare", http.StatusOK, asLine, asMessage)
}

// atHalfPast returns a Redis whose clock stands in the middle of an hour.
func atHalfPast(t *testing.T) (*redis.Client, time.Time) {
	server, client := redistest.Mini(t)
	now := time.Now().Truncate(time.Hour).Add(-30 * time.Minute)
	server.SetTime(now)
	return client, now
}

func TestStatesAreToldApart(t *testing.T) {
	client, now := atHalfPast(t)
	write(t, client, "old", slog.LevelInfo, now.Add(-5*time.Hour), "backup done", 1)
	write(t, client, "api", slog.LevelError, now.Add(-time.Hour), "timeout", 2)
	write(t, client, "api", slog.LevelError, now, "timeout", 10)
	write(t, client, "api", slog.LevelError, now, "disk full", 1)
	write(t, client, "busy", slog.LevelInfo, now, "served #", 1200)
	for key, label := range map[string]string{"start": now.UTC().Format("2006-01-02T15:00:00"), "pstart": now.Add(-time.Hour).UTC().Format("2006-01-02T15:00:00")} {
		client.Set(t.Context(), "common:book:error:"+key, label, 0)
	}
	client.ZAdd(t.Context(), "common:book:error", redis.Z{Score: 100, Member: "timeout"})
	client.ZAdd(t.Context(), "common:book:error:last", redis.Z{Score: 20, Member: "timeout"})
	h := viewerOf(client)
	expect(t, h, "name=book", http.StatusOK, `class="alarming">rising ×10.0<`)
	expect(t, h, "name=old", http.StatusOK, `id="quiet"`, `class="row quiet"`, `id="group-stale"`)
	expect(t, h, "name=busy&q=served+200", http.StatusOK, "200 skipped", "≥")
	expect(t, h, "name=nobody", http.StatusNotFound, "No service is named")
	expect(t, h, "open=0123456789abcdef", http.StatusOK, "no longer kept")

	links := regexp.MustCompile(`href="\?([^"#]*)#\w+">(Link to this line|Show details)`).FindAllStringSubmatch(expect(t, h, "q=disk&tenant=7", http.StatusOK), -1)
	if len(links) != 2 {
		t.Fatalf("links to a message and a line: %q", links)
	}
	for _, link := range links { // as another process would serve them
		expect(t, viewerOf(client), html.UnescapeString(link[1]), http.StatusOK, "<details open>", `value="disk"`, `name="tenant" value="7"`)
	}
}

func TestAServiceWithNoNameIsNotShownAsPicked(t *testing.T) {
	_, client := redistest.Mini(t)
	client.LPush(t.Context(), "recent::info", "by another writer")
	if page := expect(t, viewerOf(client), "", http.StatusOK, "by another writer"); regexp.MustCompile(`<tr[^>]*aria-current`).MatchString(page) {
		t.Error("a service is marked on the page of all")
	}
}

func TestEveryKindOfMessageOpens(t *testing.T) {
	client, now := atHalfPast(t)
	write(t, client, "old", slog.LevelInfo, now.Add(-5*time.Hour), "backup done", 1)
	write(t, client, "api", slog.LevelInfo, now.Add(-time.Hour), "order # was taken", 30)
	write(t, client, "api", slog.LevelInfo, now, "order # was taken", 900)
	client.ZAdd(t.Context(), "common:book:error", redis.Z{Score: 3, Member: "undated"})
	for i := range 12 {
		r := slog.NewRecord(now, slog.LevelError, "charge failed", 0)
		r.Add("err", []string{"declined", "no route"}[i/11], "stack", strings.Repeat("x", 2000))
		redislog.NewHandler(client, redislog.WithName("api"), redislog.WithOrigin(fmt.Sprint("web-", i)), redislog.WithTimeout(time.Minute)).Handle(t.Context(), r)
	}
	h := viewerOf(client)
	for view, texts := range map[string][]string{
		"since=":    {"1 in the hour from", "3 in the hour from", "30 in the hour before", "≥ marks a lower bound", "the 20 most common", "web-11", "and more", "This line was cut"},
		"since=48h": {"12 in 48 hours", "<h4>Hours", "no route"},
	} {
		var ids []string
		for _, id := range regexp.MustCompile(`id="(\w+)" class="row message`).FindAllStringSubmatch(expect(t, h, view, http.StatusOK), -1) {
			ids = append(ids, id[1])
		}
		expect(t, h, view+"&open="+strings.Join(ids, ","), http.StatusOK, texts...)
	}
}

func TestFiftyPagesLoadRedisAsOneDoes(t *testing.T) {
	server := redistest.Start(t)
	for i := range 10 {
		write(t, server.Client(), fmt.Sprint("s", i), slog.LevelError, time.Now(), "failure #", 5)
	}
	commands := func(pages int) int {
		proxy := redistest.NewProxy(t, server.Addr)
		client := redis.NewClient(&redis.Options{Addr: proxy.Addr})
		defer client.Close()
		h := viewerOf(client)
		proxy.Record()
		var wg sync.WaitGroup
		for i := range pages {
			level := []string{"", "info", "warning", "error", "critical"}[i/10]
			wg.Go(func() { expect(t, h, fmt.Sprintf("name=s%d&level=%s&q=%d", i%10, level, i), http.StatusOK) })
		}
		wg.Wait()
		return len(proxy.Commands())
	}
	one, fifty := commands(1), commands(50)
	t.Logf("commands: %d for one page, %d for fifty", one, fifty)
	if one == 0 || fifty > 2*one {
		t.Errorf("fifty pages sent %d commands, and one sent %d", fifty, one)
	}
}

func TestNothingRunsBetweenRequests(t *testing.T) {
	client := redistest.Start(t).Client()
	write(t, client, "api", slog.LevelInfo, time.Now(), "served", 1)
	expect(t, viewerOf(client), "", http.StatusOK, "served")
	stacks := make([]byte, 1<<20)
	redistest.Eventually(t, "the viewer's goroutines to end", func() bool {
		return !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "redislog/viewer.")
	})
}

func TestFrozenRedisLeavesTheLastDataMarked(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	write(t, server.Client(), "api", slog.LevelInfo, time.Now(), "served", 1)
	h := viewerOf(server.Client())
	expect(t, h, "", http.StatusOK, "served")

	server.Freeze()
	redistest.Eventually(t, "the failure", func() bool { return request(h, "GET", "").Code != http.StatusOK })
	expect(t, h, "", http.StatusServiceUnavailable, "Cannot reach Redis", "did not answer in time", "served")
	expect(t, h, "poll=0123456789abcdef", http.StatusOK, "Cannot reach Redis")

	server.Thaw()
	redistest.Eventually(t, "the recovery", func() bool { return request(h, "GET", "").Code == http.StatusOK })
}

func TestFailureShowsNoPassword(t *testing.T) {
	for want, args := range map[string][]string{
		"rejected the credentials": {"--requirepass", "another"},
		// This server repeats the password in its error.
		"answered with an error": {"--rename-command", "AUTH", "", "--rename-command", "HELLO", ""},
	} {
		client := redis.NewClient(&redis.Options{Addr: redistest.Start(t, args...).Addr, Password: "hunter2"})
		defer client.Close()
		if strings.Contains(expect(t, viewerOf(client), "", http.StatusServiceUnavailable, want), "hunter2") {
			t.Errorf("with %q the page shows the password", args)
		}
	}
}
