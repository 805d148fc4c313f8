package faulttest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

const (
	// timeout is long enough that a busy machine does not pass for a slow Redis.
	timeout = time.Second
	// bounded tells one wait for the timeout from a wait for each call, or a hang.
	// Package writer tests the exact times, on a fake clock.
	bounded = 30 * time.Second
)

// patient is for tests in which no call should reach the timeout.
var patient = redislog.WithTimeout(20 * time.Second)

// Records are dated in two fixed hours, so the clock turning changes no count.
// Those of the earlier one are written under WATCH, and most others are not.
var (
	later   = time.Now().UTC().Truncate(time.Hour)
	earlier = later.Add(-time.Hour)
)

var levels = []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError, redislog.LevelCritical}

var severities = map[slog.Level]string{
	slog.LevelDebug: "debug", slog.LevelInfo: "info", slog.LevelWarn: "warning",
	slog.LevelError: "error", redislog.LevelCritical: "critical",
}

func TestMain(m *testing.M) {
	logging.Disable()
	flag.Set("test.parallel", "8") // these tests mostly wait
	m.Run()
}

// inBothModes runs test in parallel, without buffering and with it.
func inBothModes(t *testing.T, name string, test func(t *testing.T, mode redislog.Option)) {
	for mode, interval := range map[string]time.Duration{"default": 0, "buffered": 20 * time.Millisecond} {
		t.Run(strings.TrimSpace(name+" "+mode), func(t *testing.T) {
			t.Parallel()
			test(t, redislog.WithBuffering(interval))
		})
	}
}

// An entry is a line, whether a record or a notice.
type entry struct {
	ID    int // of a record: its place in the journal, from 1
	Msg   string
	Cause string

	level slog.Level
	hour  time.Time
}

func parse(lines []string) []entry {
	entries := make([]entry, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal([]byte(line), &entries[i]); err != nil {
			panic(fmt.Sprintf("line %q: %v", line, err))
		}
	}
	return entries
}

// A journal is all that a test has logged, to compare Redis with.
type journal struct {
	mu      sync.Mutex
	entries []entry
}

// An app is a handler named "app" and its fallback.
type app struct {
	*redislog.Handler
	*journal
	t        *testing.T
	fallback redistest.Buffer
}

// newApp returns an app whose Stats must add up at every reading until the test ends.
func newApp(t *testing.T, client redis.UniversalClient, opts ...redislog.Option) *app {
	a := &app{t: t, journal: new(journal)}
	a.Handler = redislog.NewHandler(client, append([]redislog.Option{
		redislog.WithName("app"), redislog.WithTimeout(timeout), redislog.WithFallback(&a.fallback),
	}, opts...)...)

	var auditor sync.WaitGroup
	auditor.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			if s := a.Stats(); s.Accepted != s.Written+s.Pending+s.Dropped || s.Uncounted > s.Written {
				t.Errorf("Stats do not add up: %+v", s)
				return
			}
		}
	})
	t.Cleanup(func() {
		auditor.Wait()
		a.Close(t.Context())
	})
	return a
}

// log logs one of seven messages, and returns the record's ID.
func (a *app) log(level slog.Level, hour time.Time) int {
	a.mu.Lock()
	id := len(a.entries) + 1
	message := fmt.Sprint("message ", id%7)
	a.entries = append(a.entries, entry{ID: id, Msg: message, level: level, hour: hour})
	a.mu.Unlock()

	r := slog.NewRecord(hour, level, message, 0)
	r.AddAttrs(slog.Int("id", id))
	if err := a.Handle(context.Background(), r); err != nil {
		a.t.Errorf("Handle: %v", err)
	}
	return id
}

func (a *app) warmUp() {
	a.logMany(2, earlier, slog.LevelInfo, slog.LevelError)
	a.flush()
}

// logMany logs n records, taking the levels in turn.
func (a *app) logMany(n int, hour time.Time, levels ...slog.Level) (ids []int) {
	for i := range n {
		ids = append(ids, a.log(levels[i%len(levels)], hour))
	}
	return ids
}

func (a *app) flush() {
	ctx, cancel := context.WithTimeout(a.t.Context(), time.Minute)
	defer cancel()
	if err := a.Flush(ctx); err != nil {
		a.t.Errorf("Flush: %v", err)
	}
}

// diverted returns the IDs of the records on the fallback, and the notices among them.
func (a *app) diverted() (ids []int, notices []entry) {
	for _, e := range parse(a.fallback.Lines()) {
		if strings.HasPrefix(e.Msg, "redislog: ") {
			notices = append(notices, e)
		} else {
			ids = append(ids, e.ID)
		}
	}
	return ids, notices
}

func (a *app) awaitNotice(n int) entry {
	a.t.Helper()
	var notices []entry
	redistest.Eventually(a.t, fmt.Sprint("notice ", n), func() bool {
		_, notices = a.diverted()
		return len(notices) >= n
	})
	return notices[n-1]
}

// checkCause waits for the notice that names each of the causes. That is the
// second, if the timeout came before the client's error.
func (a *app) checkCause(causes ...string) {
	a.t.Helper()
	notice := a.awaitNotice(1)
	if strings.HasPrefix(notice.Cause, "timeout") && causes[0] != "timeout" {
		notice = a.awaitNotice(2)
	}
	checkMentions(a.t, "the notice's cause", notice.Cause, causes...)
}

// awaitBacklog waits for all that is pending to be written, and does nothing to help.
func (a *app) awaitBacklog() {
	a.t.Helper()
	took := redistest.Timed(func() {
		redistest.Eventually(a.t, "the backlog to be written", func() bool { return a.Stats().Pending == 0 })
	})
	a.t.Logf("recovered in %v", took)
}

// checkRecovery checks that the trouble ends with a second notice, that records
// then go to Redis alone, and that the fallback has just the given ones.
func (a *app) checkRecovery(wantDiverted []int) {
	a.t.Helper()
	a.awaitBacklog()
	redistest.Eventually(a.t, "the notice of recovery", func() bool {
		if strings.Contains(a.fallback.String(), "recovered") {
			return true
		}
		// On a busy machine the last write can have been slow. Critical records wait even then.
		id := a.log(redislog.LevelCritical, later)
		if ids, _ := a.diverted(); slices.Contains(ids, id) {
			wantDiverted = append(wantDiverted, id)
		}
		return false
	})
	a.logMany(2, later, slog.LevelInfo, slog.LevelError)
	check(a.t, "records pending after an Error call", 0, a.Stats().Pending)

	ids, notices := a.diverted()
	check(a.t, "records on the fallback", wantDiverted, ids, anyOrder)
	notices = slices.DeleteFunc(notices, func(e entry) bool { return strings.HasSuffix(e.Msg, "are failing") })
	if len(notices) != 2 {
		a.t.Errorf("want one notice of trouble and one of recovery, got %+v", notices)
	}
	n := uint64(len(a.entries))
	check(a.t, "Stats", redislog.Stats{Accepted: n, Written: n}, a.Stats())
}

// A stream is what Redis holds for one severity.
type stream struct {
	Newest []int // record IDs, newest first
	Counts map[string]map[string]int
}

func label(hour time.Time) string { return hour.Format("2006-01-02T15:04:05") }

func read(client *redis.Client, level slog.Level) stream {
	ctx, id := context.Background(), "app:"+severities[level]
	s := stream{Counts: map[string]map[string]int{}}
	for _, e := range parse(redistest.Must(client.LRange(ctx, "recent:"+id, 0, -1).Result())) {
		s.Newest = append(s.Newest, e.ID)
	}
	for set, start := range map[string]string{"": ":start", ":last": ":pstart"} {
		hour := client.Get(ctx, "common:"+id+start).Val()
		for _, z := range redistest.Must(client.ZRangeWithScores(ctx, "common:"+id+set, 0, -1).Result()) {
			s.count(hour, z.Member.(string), int(z.Score))
		}
	}
	return s
}

func (s stream) count(hour, message string, n int) {
	if s.Counts[hour] == nil {
		s.Counts[hour] = map[string]int{}
	}
	s.Counts[hour][message] += n
}

func (s stream) total() (n int) {
	for _, counts := range s.Counts {
		for _, count := range counts {
			n += count
		}
	}
	return n
}

// expected returns what Redis should hold of the records from the ID first on.
func (j *journal) expected(level slog.Level, first, limit int) stream {
	s := stream{Counts: map[string]map[string]int{}}
	for _, e := range slices.Backward(j.entries[first-1:]) {
		if e.level == level {
			s.Newest = append(s.Newest, e.ID)
			s.count(label(e.hour), e.Msg, 1)
		}
	}
	s.Newest = s.Newest[:min(len(s.Newest), limit)]
	return s
}

// checkStored checks that Redis has exactly the records from the ID first on:
// each counted once in its own hour, and the newest hundred in order.
func (a *app) checkStored(client *redis.Client, first int) {
	a.t.Helper()
	for _, level := range levels {
		check(a.t, severities[level]+" in Redis", a.expected(level, first, 100), read(client, level))
	}
}

// connect returns a client with go-redis's defaults for all that options leaves unset.
func connect(t *testing.T, options redis.Options) *redis.Client {
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

// viaProxy returns a new proxy to server, and a client of it.
func viaProxy(t *testing.T, server *redistest.Server) (*redistest.Proxy, *redis.Client) {
	proxy := redistest.NewProxy(t, server.Addr)
	return proxy, connect(t, redis.Options{Addr: proxy.Addr})
}

// beforeNextExec runs do after the handler has read the keys for its next
// transaction and before Redis gets it, and then injects fault.
func beforeNextExec(proxy *redistest.Proxy, fault redistest.Fault, do func()) {
	done := false
	proxy.SetFaults(func() redistest.Fault {
		if done {
			return redistest.None
		}
		done = true
		do()
		return fault
	})
}

// occupyIndex keeps handlers from writing the index of names, so that each EXEC carries records.
func occupyIndex(admin *redis.Client) { do(admin, "hset rlog:names owner other") }

// do runs a command whose arguments hold no spaces.
func do(client *redis.Client, command string) {
	var args []any
	for arg := range strings.FieldsSeq(command) {
		args = append(args, arg)
	}
	redistest.Must(client.Do(context.Background(), args...).Result())
}

var anyOrder = cmpopts.SortSlices(func(a, b int) bool { return a < b })

func check[T any](t *testing.T, what string, want, got T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(opts, cmpopts.EquateEmpty())...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func checkBounded(t *testing.T, what string, f func()) {
	t.Helper()
	took := redistest.Timed(f)
	t.Logf("%s took %v", what, took)
	if took > bounded {
		t.Errorf("%s took over %v", what, bounded)
	}
}

func checkMentions(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) || strings.Contains(text, "EXECABORT") {
			t.Errorf("%s is %q, want it to name %q and not EXECABORT", what, text, part)
		}
	}
}
