package main

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

// serving starts a command that serves, and returns a way to get its page under a Host header.
func serving(sh shell, args ...string) (_ *job, get func(host string) (status int, body string)) {
	j := sh.start(append(args, "--listen", "127.0.0.1:0")...)
	awaitText(sh, &j.out, "Serving ")
	return j, func(host string) (int, string) {
		r, _ := http.NewRequestWithContext(sh.Context(), http.MethodGet, strings.Fields(j.out.String())[1], nil)
		r.Host, r.Close = host, true
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
}

func TestServeAnswersOnlyToItsHosts(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "api", entry{1, noon, slog.LevelError, "disk full", nil})
	j, get := serving(sh, "serve", "--host", "Logs.example.com:8443")
	for host, want := range map[string]int{
		"": 200, "localhost:9000": 200, "LOCALHOST": 200, "[::1]:80": 200, "logs.example.com": 200, "LOGS.example.com.:443": 200,
		"example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com": 403, "192.0.2.1": 403,
	} {
		if status, body := get(host); status != want || strings.Contains(body, "disk full") != (want == 200) ||
			strings.Contains(body, "--host") != (want == 403) {
			t.Errorf("Host %q: status %d, want %d:\n%s", host, status, want, body)
		}
	}
	check(t, 0, j.stop())
	check(t, "", j.err.String())
}

func TestServeStartsWhileRedisIsDown(t *testing.T) {
	cluster := redistest.StartCluster(t, 3, 0)
	for _, name := range []string{"api", "web", "worker"} {
		store(t, cluster.Client(), name, entry{1, time.Now(), slog.LevelError, name + " failed", nil})
	}
	node := cluster.MasterOf("{api}")
	node.Freeze()
	j, get := serving(shell{TB: t, url: "redis://" + node.Addr}, "serve", "--timeout", "100ms")
	awaitText(t, &j.err, "cannot reach Redis at "+node.Addr)
	if status, body := get(""); status != http.StatusServiceUnavailable || !strings.Contains(body, "Cannot reach Redis at "+node.Addr) {
		t.Errorf("status %d:\n%s", status, body)
	}
	node.Thaw()
	redistest.Eventually(t, "every shard's lines", func() bool {
		_, body := get("")
		return strings.Contains(body, "api failed") && strings.Contains(body, "web failed") && strings.Contains(body, "worker failed")
	})
	check(t, 0, j.stop())
}

func TestServeHasMetricsBehindItsPassword(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "api", entry{3, noon, slog.LevelError, "disk full", nil})
	cmd := sh.process("serve", "--listen", "127.0.0.1:0")
	var out redistest.Buffer
	cmd.Stdout, cmd.Env = &out, append(cmd.Env, passwordVariable+"=hunter2\n")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	awaitText(t, &out, "Serving ")
	for path, text := range map[string]string{"": "disk full", "metrics": `redislog_records_total{name="api",severity="error"} 3`} {
		for login, want := range map[string]int{"": 401, "u:hunter@": 401, "hunter2:@": 401, "u:hunter2@": 200, ":hunter2@": 200} {
			response := redistest.Must(http.Get(strings.Replace(strings.Fields(out.String())[1], "//", "//"+login, 1) + path))
			body := string(redistest.Must(io.ReadAll(response.Body)))
			response.Body.Close()
			if response.StatusCode != want || strings.Contains(body, text) != (want == 200) {
				t.Errorf("%s/%s: status %d, want %d:\n%s", login, path, response.StatusCode, want, body)
			}
		}
	}
}

func TestBeyondLoopbackNeedsAPasswordOrAFlag(t *testing.T) {
	const refused = 0
	for _, c := range []struct {
		access         access
		password, host string
		want           int
	}{
		{access{}, "", "logs", refused},
		{access{}, "\n", "logs", refused},
		{access{hosts: []string{"logs"}}, "", "logs", refused},
		{access{}, "secret", "logs", http.StatusUnauthorized},
		{access{noPassword: true}, "secret", "logs", http.StatusUnauthorized},
		{access{noPassword: true}, "", "logs", http.StatusOK},
		{access{noPassword: true, hosts: []string{"logs"}}, "", "192.0.2.1:8379", http.StatusOK},
		{access{noPassword: true, hosts: []string{"logs"}}, "", "example.com", http.StatusForbidden},
	} {
		got := refused
		if h, err := c.access.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), false, c.password); err == nil {
			w := httptest.NewRecorder()
			h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://"+c.host, nil))
			got = w.Code
		}
		if got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
