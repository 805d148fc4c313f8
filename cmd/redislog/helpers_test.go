package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/doctor"
	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/test/redistest"
)

const asCommand = "REDISLOG_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	logging.Disable()
	time.Local = time.UTC
	doctor.RateWindow, read.PollInterval = 20*time.Millisecond, 10*time.Millisecond
	os.Exit(m.Run())
}

// A shell runs commands with $REDIS_URL set.
type shell struct {
	testing.TB
	url    string
	screen term.Screen
}

// newShell returns a shell with an empty miniredis, whose clock stands at noon.
func newShell(tb testing.TB) (shell, *redis.Client) {
	server, client := redistest.Mini(tb)
	server.SetTime(noon.Add(30 * time.Minute))
	return shell{TB: tb, url: "redis://" + server.Addr()}, client
}

var noon = time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC)

type result struct {
	Status   int
	Out, Err string
}

func (s shell) console(in io.Reader, out, err io.Writer) *console {
	return &console{in, bufio.NewWriter(out), err, s.screen, func(key string) string { return map[string]string{"REDIS_URL": s.url}[key] }}
}

func (s shell) feed(input string, args ...string) result {
	var out, err redistest.Buffer
	status := s.console(strings.NewReader(input), &out, &err).run(s.Context(), args)
	return result{status, out.String(), err.String()}
}

func (s shell) run(args ...string) result { return s.feed("", args...) }

// output runs a command that must succeed and have nothing to remark.
func (s shell) output(args ...string) string {
	s.Helper()
	r := s.run(args...)
	if r.Status != 0 || r.Err != "" {
		s.Fatalf("%q: %+v", args, r)
	}
	return r.Out
}

// A job is a command that runs until it is stopped.
type job struct {
	out, err redistest.Buffer
	stop     func() (status int)
}

func (s shell) start(args ...string) *job {
	ctx, cancel := context.WithCancel(s.Context())
	status := make(chan int, 1)
	j := &job{stop: func() int { cancel(); return <-status }}
	go func() { status <- s.console(nil, &j.out, &j.err).run(ctx, args) }()
	return j
}

// process returns the command as a process of its own.
func (s shell) process(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "REDIS_URL="+s.url)
	return cmd
}

func awaitText(tb testing.TB, b *redistest.Buffer, text string) {
	tb.Helper()
	redistest.Eventually(tb, text, func() bool { return strings.Contains(b.String(), text) })
}

// An entry is a record to log, so many times.
type entry struct {
	times   int
	at      time.Time
	level   slog.Level
	message string
	attrs   []any
}

func store(tb testing.TB, client redis.UniversalClient, name string, entries ...entry) {
	tb.Helper()
	storeFrom(tb, client, name, "host", entries...)
}

func storeFrom(tb testing.TB, client redis.UniversalClient, name, origin string, entries ...entry) {
	tb.Helper()
	h := redislog.NewHandler(client, redislog.WithName(name), redislog.WithOrigin(origin),
		redislog.WithBuffering(time.Hour), redislog.WithWaitLevel(redislog.LevelCritical), redislog.WithTimeout(time.Minute))
	for _, e := range entries {
		r := slog.NewRecord(e.at, e.level, e.message, 0)
		r.Add(e.attrs...)
		for range e.times {
			h.Handle(tb.Context(), r)
		}
	}
	if err := h.Close(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

func decode[T any](tb testing.TB, lines string) (values []T) {
	tb.Helper()
	for line := range strings.Lines(lines) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			tb.Fatalf("%q: %v", line, err)
		}
		values = append(values, v)
	}
	return values
}

func messages(tb testing.TB, lines string) (texts []string) {
	tb.Helper()
	for _, v := range decode[struct{ Message string }](tb, lines) {
		texts = append(texts, v.Message)
	}
	return texts
}

func check[T any](tb testing.TB, want, got T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got):\n%s", diff)
	}
}

// checkFailure wants nothing but one line that has text, and not the tests' password.
func checkFailure(tb testing.TB, r result, status int, text string) {
	tb.Helper()
	if r.Status != status || r.Out != "" || strings.Count(r.Err, "\n") != 1 || !strings.Contains(r.Err, text) || strings.Contains(r.Err, "hunter") {
		tb.Errorf("got %+v, want status %d and one line with %q", r, status, text)
	}
}
