package redislog_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/test/redistest"
)

const readerLabel = "2006-01-02T15:00:00"

var readerHour = time.Date(2027, 1, 2, 15, 0, 0, 0, time.UTC)

// readerMini returns a Redis whose clock stands half an hour after readerHour.
func readerMini(tb testing.TB) *redis.Client {
	server, client := redistest.Mini(tb)
	server.SetTime(readerHour.Add(30 * time.Minute))
	return client
}

// slowCluster is for long tests only: Redis takes two seconds to let a new cluster serve.
func slowCluster(tb testing.TB, masters, replicasEach int) *redistest.Cluster {
	redistest.Long(tb)
	return redistest.StartCluster(tb, masters, replicasEach)
}

// A readerWriter logs through a real handler, and waits for Redis.
type readerWriter struct {
	tb      testing.TB
	handler *redislog.Handler
}

func newReaderWriter(tb testing.TB, client redis.UniversalClient, name string, opts ...redislog.Option) readerWriter {
	h := redislog.NewHandler(client, append([]redislog.Option{
		redislog.WithName(name), redislog.WithLevel(slog.LevelDebug), redislog.WithTimeout(time.Minute), redislog.WithBuffering(time.Second),
	}, opts...)...)
	tb.Cleanup(func() { h.Close(tb.Context()) })
	return readerWriter{tb, h}
}

func (w readerWriter) log(at time.Time, level slog.Level, messages []string, attrs ...slog.Attr) {
	w.tb.Helper()
	for _, message := range messages {
		r := slog.NewRecord(at, level, message, 0)
		r.AddAttrs(attrs...)
		readerOK(w.tb, w.handler.Handle(w.tb.Context(), r))
	}
	readerOK(w.tb, w.handler.Flush(w.tb.Context()))
}

func (w readerWriter) info(messages ...string) {
	w.tb.Helper()
	w.log(time.Now(), slog.LevelInfo, messages)
}

// readerBook stores an error as the book's code does.
func readerBook(tb testing.TB, client redis.UniversalClient, name string, at time.Time, message string) {
	tb.Helper()
	ctx, pipe := tb.Context(), client.Pipeline()
	pipe.LPush(ctx, "recent:"+name+":error", at.Local().Format(time.ANSIC)+"  "+message)
	pipe.ZIncrBy(ctx, "common:"+name+":error", 1, message)
	pipe.Set(ctx, "common:"+name+":error:start", at.UTC().Format(readerLabel), 0)
	_, err := pipe.Exec(ctx)
	readerOK(tb, err)
}

func readerTimes(n int, message string) []string { return slices.Repeat([]string{message}, n) }

func readerNumbered(prefix string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf("%s%03d", prefix, i)
	}
	return texts
}

func readerOK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func readerEqual[T any](tb testing.TB, what string, want, got T, opts ...cmp.Option) {
	tb.Helper()
	if diff := cmp.Diff(want, got, append(opts, cmpopts.EquateEmpty())...); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func readerNames(tb testing.TB, r *redislog.Reader) (names []string) {
	tb.Helper()
	services, err := r.Names(tb.Context())
	readerOK(tb, err)
	for _, s := range services {
		names = append(names, s.Name)
	}
	return names
}

func readerRecent(tb testing.TB, r *redislog.Reader, q redislog.Query) (messages []string) {
	tb.Helper()
	lines, err := r.Recent(tb.Context(), q)
	readerOK(tb, err)
	for _, l := range lines {
		messages = append(messages, l.Message)
	}
	return messages
}

func readerCommon(tb testing.TB, r *redislog.Reader, q redislog.Query) redislog.Ranking {
	tb.Helper()
	ranking, err := r.Common(tb.Context(), q)
	readerOK(tb, err)
	return ranking
}

// beforeEach is a hook that acts between the commands of a plain pipeline.
type beforeEach func(redis.Cmder)

func (beforeEach) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (beforeEach) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (before beforeEach) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if cmds[0].Name() == "multi" {
			return next(ctx, cmds)
		}
		for i, cmd := range cmds {
			before(cmd)
			next(ctx, cmds[i:i+1])
		}
		return nil
	}
}

func TestReaderNamesGivesLastLoggedAndThisHoursTotals(t *testing.T) {
	client := readerMini(t)
	api, old := newReaderWriter(t, client, "api"), readerHour.AddDate(0, 0, -27)
	api.log(readerHour.Add(-time.Minute), slog.LevelWarn, readerTimes(9, "the hour before"))
	api.log(readerHour.Add(7*time.Second), slog.LevelError, []string{"a", "b", "b"})
	api.log(readerHour.Add(5*time.Second), slog.LevelInfo, []string{"c"})
	readerBook(t, client, "book:v1", old, "long ago")
	readerOK(t, client.ZAdd(t.Context(), "rlog:names", redis.Z{Member: "expired", Score: 1}).Err())

	totals := func(info, errors int64) []redislog.Total {
		return []redislog.Total{{Severity: "debug"}, {Severity: "info", Count: info}, {Severity: "warning"}, {Severity: "error", Count: errors}, {Severity: "critical"}}
	}
	got, err := redislog.NewReader(client).Names(t.Context())
	readerOK(t, err)
	readerEqual(t, "services", []redislog.Service{
		{Name: "api", LastLogged: readerHour.Add(7 * time.Second), Hour: readerHour, Totals: totals(1, 3)},
		{Name: "book:v1", LastLogged: old, Hour: readerHour, Totals: totals(0, 0)},
	}, got)
}

func TestReaderRecentMergesInTimeOrder(t *testing.T) {
	client := readerMini(t)
	second := func(n time.Duration) time.Time { return readerHour.Add(n * time.Second) }
	api, web := newReaderWriter(t, client, "my api"), newReaderWriter(t, client, "web")
	api.log(second(9999), slog.LevelInfo, []string{"too late"})
	api.log(second(1), slog.LevelInfo, []string{"1", "1 again"})
	api.log(second(5), slog.LevelInfo, []string{"5"})
	api.log(time.Time{}, slog.LevelInfo, []string{"no time"})
	api.log(second(4), slog.LevelWarn, []string{"4"})
	readerBook(t, client, "{web}", second(2), "2")
	readerBook(t, client, "web", second(3), "3")
	web.log(second(6), slog.LevelError+1, []string{"6"}, slog.Group("req", "path", "/"))

	r := redislog.NewReader(client)
	readerEqual(t, "all", []string{"too late", "1", "1 again", "2", "3", "4", "5", "no time", "6"}, readerRecent(t, r, redislog.Query{}))
	readerEqual(t, "by level", []string{"3", "4", "6"}, readerRecent(t, r, redislog.Query{Level: slog.LevelWarn, Limit: 3}))
	readerEqual(t, "by name", []string{"too late", "1", "1 again", "4", "5", "no time"}, readerRecent(t, r, redislog.Query{Names: []string{"my api", "my_api"}}))
	lines, err := r.Recent(t.Context(), redislog.Query{Limit: 1})
	readerOK(t, err)
	readerEqual(t, "the last line", []redislog.Line{{
		Name: "web", Severity: "error", Time: second(6), Level: slog.LevelError + 1, Message: "6", Seq: 1,
		Attrs: []slog.Attr{slog.String("req.path", "/")},
		Raw:   `{"time":"2027-01-02T15:00:06Z","level":"ERROR+1","msg":"6","req":{"path":"/"}}`,
	}}, lines)
}

func TestLinesOfAFastClockDoNotCrowdOutNewerOnes(t *testing.T) {
	server, client := redistest.Mini(t)
	now := time.Now().Add(time.Hour) // the local clock is slow, and must not count
	server.SetTime(now)
	fast, right := newReaderWriter(t, client, "fast"), newReaderWriter(t, client, "right")
	for ago := 9; ago >= 0; ago-- {
		at := now.Add(-time.Duration(ago) * time.Minute)
		right.log(at.Add(-time.Second), slog.LevelInfo, []string{fmt.Sprint("right ", ago)})
		fast.log(at.Add(20*time.Minute), slog.LevelInfo, []string{fmt.Sprint("fast ", ago)})
	}
	r := redislog.NewReader(client)
	readerEqual(t, "lines", []string{"right 2", "fast 2", "right 1", "fast 1", "right 0", "fast 0"}, readerRecent(t, r, redislog.Query{Limit: 6}))

	// One wild date says nothing of the lines before it.
	fast.log(now.AddDate(70, 0, 0), slog.LevelInfo, []string{"wild"})
	readerEqual(t, "lines", []string{"fast 1", "right 0", "fast 0", "wild"}, readerRecent(t, r, redislog.Query{Limit: 4}))
}

func TestReaderSaysWhenCountsAreLowerBounds(t *testing.T) {
	client := readerMini(t)
	for name, distinct := range map[string]int{"exact": 800, "pruned": 1001} {
		newReaderWriter(t, client, name).log(readerHour, slog.LevelInfo, readerNumbered("m", distinct))
	}
	r := redislog.NewReader(client)
	services, err := r.Names(t.Context())
	readerOK(t, err)
	for _, s := range services {
		top := readerCommon(t, r, redislog.Query{Names: []string{s.Name}}).Messages[0]
		want := s.Name == "pruned"
		readerEqual(t, s.Name+": total and message", []bool{want, want}, []bool{s.Totals[1].LowerBound, top.LowerBound})
	}
}

func TestReaderIsConsistentWhenAWriterInterrupts(t *testing.T) {
	server, client := redistest.Mini(t)
	server.SetTime(readerHour.Add(30 * time.Minute))
	w, q := newReaderWriter(t, client, "api"), redislog.Query{Names: []string{"api"}}
	w.log(readerHour.Add(-time.Hour), slog.LevelInfo, readerTimes(5, "m"))
	interrupted := func(command string) *redislog.Reader {
		c := redis.NewClient(&redis.Options{Addr: server.Addr()})
		t.Cleanup(func() { c.Close() })
		seen := 0
		c.AddHook(beforeEach(func(cmd redis.Cmder) {
			if seen == 1 { // just after the command
				w.log(readerHour, slog.LevelInfo, []string{"m"})
			}
			if seen > 0 || cmd.Name() == command {
				seen++
			}
		}))
		return redislog.NewReader(c)
	}

	m := readerCommon(t, interrupted("zrevrange"), q).Messages[0]
	readerEqual(t, "counts across a rotation", []int64{1, 5}, []int64{m.Count, m.Previous})
	lines, err := interrupted("lrange").Recent(t.Context(), q)
	readerOK(t, err)
	readerEqual(t, "lines and first position", []int64{7, 1}, []int64{int64(len(lines)), lines[0].Seq})
}

func TestReaderTellsFailuresFromNothingLogged(t *testing.T) {
	server := redistest.Start(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	r := redislog.NewReader(client)
	readerEqual(t, "names in an empty Redis", nil, readerNames(t, r))
	readerEqual(t, "counts in an empty Redis", nil, readerCommon(t, r, redislog.Query{}).Messages)
	newReaderWriter(t, server.Client(), "api").info("m")
	readerEqual(t, "no errors", nil, readerRecent(t, r, redislog.Query{Names: []string{"api"}, Level: slog.LevelError}))

	if _, err := r.Common(t.Context(), redislog.Query{Names: []string{"api", "apo"}}); !errors.Is(err, redislog.ErrUnknownName) || !strings.Contains(err.Error(), `"apo"`) {
		t.Errorf("an unknown name: got %v", err)
	}
	if _, err := r.Recent(t.Context(), redislog.Query{Limit: -1}); err == nil || !strings.Contains(err.Error(), "Limit") {
		t.Errorf("a negative limit: got %v", err)
	}
	server.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := r.Names(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a frozen server: got %v", err)
	}
	server.Kill()
	_, err := r.Recent(t.Context(), redislog.Query{Names: []string{"api"}})
	if _, ok := errors.AsType[net.Error](err); !ok {
		t.Errorf("a dead server: got %v", err)
	}
}

// readerMethods returns each way to read.
func readerMethods(ctx context.Context, r *redislog.Reader) map[string]func() error {
	q := redislog.Query{Limit: 1, Examples: true}
	return map[string]func() error{
		"Names":    func() error { _, err := r.Names(ctx); return err },
		"Recent":   func() error { _, err := r.Recent(ctx, q); return err },
		"Common":   func() error { _, err := r.Common(ctx, q); return err },
		"Reach":    func() error { _, err := r.Reach(ctx, q); return err },
		"Diagnose": func() error { _, err := r.Diagnose(ctx); return err },
		"Follow": func() error {
			for _, err := range r.Follow(ctx, q) {
				return err
			}
			return nil
		},
	}
}

func TestReaderErrorsDoNotQuoteThePassword(t *testing.T) {
	server := redistest.Start(t, "--rename-command", "AUTH", "hidden", "--rename-command", "HELLO", "hidden2")
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Password: "hunter2"})
	defer client.Close()
	if err := client.Ping(t.Context()).Err(); !strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Skipf("this server does not quote it: %v", err)
	}
	for method, read := range readerMethods(t.Context(), redislog.NewReader(client)) {
		if text := fmt.Sprint(read()); strings.Contains(text, "hunter2") || !strings.Contains(text, "unknown command") {
			t.Errorf("%s: %s", method, text)
		}
	}
}

func TestAPanickingHookIsAnError(t *testing.T) {
	_, client := redistest.Mini(t)
	client.AddHook(redistest.Before(func([]redis.Cmder) error { panic("a bug") }))
	for method, read := range readerMethods(t.Context(), redislog.NewReader(client)) {
		if err := read(); !strings.Contains(fmt.Sprint(err), "a bug") {
			t.Errorf("%s: %v", method, err)
		}
	}
}

func TestReaderWithPrefix(t *testing.T) {
	server := redistest.Start(t)
	admin, prefixes := server.Client(), []string{"", "shop:", "sh?p:", `*[a-z]\`, "{shop}:", "recent:"}
	for i, prefix := range prefixes {
		newReaderWriter(t, admin, "api", redislog.WithPrefix(prefix)).info("under " + prefix)
		readerOK(t, admin.LPush(t.Context(), fmt.Sprint(prefix, "recent:book", i, ":error"), "found by SCAN").Err())
	}
	for i, prefix := range prefixes[1:] {
		client := admin
		if prefix == "shop:" {
			client = doctorUser(t, server, "shop", "~shop:* +@all")
		}
		r, book := redislog.NewReader(client).WithPrefix(prefix), fmt.Sprint("book", i+1)
		readerEqual(t, prefix+" names", []string{"api", book}, readerNames(t, r))
		readerEqual(t, prefix+" lines", []string{"found by SCAN", "under " + prefix}, readerRecent(t, r, redislog.Query{}))
		readerEqual(t, prefix+" counts", "under "+prefix, readerCommon(t, r, redislog.Query{}).Messages[0].Text)
		d := diagnosis(redistest.Must(r.Diagnose(t.Context())))
		readerEqual(t, prefix+" problems", []string{"ttl " + prefix + "recent:" + book + ":error"}, append(d.problems(), d.skipped()...))
	}
}

func TestNamesFindsAGivenNameWithoutScanning(t *testing.T) {
	client := readerMini(t)
	readerBook(t, client, "wanted", readerHour, "m")
	readerBook(t, client, "other", readerHour, "m")
	client.AddHook(redistest.Before(func(cmds []redis.Cmder) error {
		if cmds[0].Name() == "scan" {
			t.Error("it scanned")
		}
		return nil
	}))
	r := redislog.NewReader(client)
	services, err := r.Names(t.Context(), redislog.Query{Names: []string{"wanted"}})
	if err != nil || len(services) != 1 || services[0].Name != "wanted" {
		t.Errorf("got %+v, %v", services, err)
	}
	if _, err := r.Names(t.Context(), redislog.Query{Names: []string{"typo"}}); !errors.Is(err, redislog.ErrUnknownName) {
		t.Errorf("an unknown name: got %v", err)
	}
}

func TestReaderReadsLinesWhoseKeysWereRenamed(t *testing.T) {
	client := readerMini(t)
	names := map[string]string{slog.TimeKey: "timestamp", slog.LevelKey: "severity", slog.MessageKey: "message"}
	w := newReaderWriter(t, client, "api", redislog.WithReplaceAttr(func(_ []string, a slog.Attr) slog.Attr {
		if name, ok := names[a.Key]; ok {
			a.Key = name
		}
		return a
	}))
	w.log(readerHour, slog.LevelError+1, []string{"first"}, slog.Int("n", 1), slog.Int64("n", 1<<53+1), slog.String("message", "an attribute"))
	w.log(readerHour.Add(time.Second), slog.LevelInfo, []string{"second"})
	r := redislog.NewReader(client)
	readerEqual(t, "order", []string{"first", "second"}, readerRecent(t, r, redislog.Query{}))

	l := redistest.Must(r.Recent(t.Context(), redislog.Query{}))[0]
	n, _ := l.Attr("n")
	message, _ := l.Attr("message")
	_, hasOther := l.Attr("other")
	if !l.Time.Equal(readerHour) || l.Level != slog.LevelError+1 || n.Int64() != 1<<53+1 || message.String() != "an attribute" || hasOther {
		t.Errorf("got %+v", l)
	}
}

func TestSinceAndReachOfLines(t *testing.T) {
	client := readerMini(t)
	second := func(n int) time.Time { return readerHour.Add(time.Duration(n) * time.Second) }
	w := newReaderWriter(t, client, "api", redislog.WithRecentLimit(3))
	w.log(second(0), slog.LevelError, []string{"error"})
	for n := 1; n <= 5; n++ {
		w.log(second(n), slog.LevelInfo, []string{fmt.Sprint(n)})
	}
	r, q := redislog.NewReader(client), redislog.Query{Since: second(4), Limit: 10}
	readerEqual(t, "Recent", []string{"4", "5"}, readerRecent(t, r, q))
	readerFollow(t, r, q).expect("4", "5")
	readerEqual(t, "reach", second(3), redistest.Must(r.Reach(t.Context(), q)))
	readerEqual(t, "reach of errors", time.Time{}, redistest.Must(r.Reach(t.Context(), redislog.Query{Level: slog.LevelError})))
}

func TestReaderSurvivesHugeAndForeignKeys(t *testing.T) {
	client, ctx := redistest.Start(t).Client(), t.Context()
	pipe := client.Pipeline()
	for _, key := range []string{"rlog:names", "recent:api:info", "common:api:info", "common:api:error:last", "common:api:error:pstart", "rlog:api:error:n", "rlog:api:error:eg", "rlog:api:error:d", "rlog:api:error:cut"} {
		pipe.HSet(ctx, key, "not", "ours")
	}
	for _, message := range readerNumbered("m", 3000) {
		pipe.LPush(ctx, "recent:api:error", message)
		pipe.ZIncrBy(ctx, "common:api:error", 1, message)
	}
	pipe.Set(ctx, "common:api:error:start", strings.Repeat("x", 1<<20), 0)
	_, err := pipe.Exec(ctx)
	readerOK(t, err)

	r, q := redislog.NewReader(client), redislog.Query{Limit: 5000, Examples: true}
	readerEqual(t, "names", []string{"api"}, readerNames(t, r))
	readerEqual(t, "lines", readerNumbered("m", 3000)[2000:], readerRecent(t, r, q))
	if got := readerCommon(t, r, q); len(got.Messages) != 0 || len(got.Stale) != 1000 || got.MoreStale != 0 || !got.Stale[0].Hour.IsZero() || !got.Stale[0].LowerBound {
		t.Errorf("got %d current and %d+%d stale messages, want 1,000 lower bounds of no known hour", len(got.Messages), len(got.Stale), got.MoreStale)
	}
}

func TestReaderNeedsOnlyToRead(t *testing.T) {
	server := redistest.Start(t)
	admin := server.Client()
	newReaderWriter(t, admin, "api").info("m")
	for user, rules := range map[string][]any{"read": {"+@read"}, "noscan": {"+@read", "-scan"}, "nothing": {"+@connection"}} {
		readerOK(t, admin.Do(t.Context(), append([]any{"acl", "setuser", user, "on", "nopass", "~*"}, rules...)...).Err())
		client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: user, Password: "unused"})
		defer client.Close()
		r := redislog.NewReader(client)
		if user == "nothing" {
			if _, err := r.Names(t.Context()); !redis.IsPermissionError(err) {
				t.Errorf("with no right to read: got %v", err)
			}
			continue
		}
		readerEqual(t, user+": names", []string{"api"}, readerNames(t, r))
		readerEqual(t, user+": partial", user == "noscan", r.Partial())
		readerEqual(t, user+": lines", []string{"m"}, readerRecent(t, r, redislog.Query{}))
		readerEqual(t, user+": example", "m", readerCommon(t, r, redislog.Query{Examples: true}).Messages[0].Example.Message)
	}
}

func TestReaderOnEveryTopology(t *testing.T) {
	type wrapped struct{ redis.UniversalClient }
	for topology, connect := range map[string]func(*testing.T) redis.UniversalClient{
		"client":   func(t *testing.T) redis.UniversalClient { return redistest.Start(t).Client() },
		"sentinel": func(t *testing.T) redis.UniversalClient { return redistest.StartSentinel(t).Client() },
		"cluster":  func(t *testing.T) redis.UniversalClient { return slowCluster(t, 3, 0).Client() },
		"wrapped cluster": func(t *testing.T) redis.UniversalClient {
			return wrapped{slowCluster(t, 3, 0).Client()}
		},
		"cluster that reads from replicas": func(t *testing.T) redis.UniversalClient {
			client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: slowCluster(t, 1, 1).Addrs(), RouteRandomly: true})
			t.Cleanup(func() { client.Close() })
			return client
		},
		"plain client of a cluster": func(t *testing.T) redis.UniversalClient {
			return slowCluster(t, 1, 0).MasterOf("any").Client()
		},
		"ring": func(t *testing.T) redis.UniversalClient {
			ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": redistest.Start(t).Addr, "b": redistest.Start(t).Addr}})
			t.Cleanup(func() { ring.Close() })
			return ring
		},
	} {
		t.Run(topology, func(t *testing.T) {
			t.Parallel()
			client, trips := connect(t), new(atomic.Int64)
			for _, shard := range redistest.Must(goredis.Shards(t.Context(), client)) {
				shard.AddHook(redistest.Before(func([]redis.Cmder) error { trips.Add(1); return nil }))
				break // the shards are asked at once, so one stands for all
			}
			book, ours := readerNumbered("book", 10), readerNumbered("service", 90)
			for _, name := range book {
				readerBook(t, client, name, time.Now(), "m")
			}
			for _, name := range ours {
				w := newReaderWriter(t, client, name)
				w.info("m")
				readerOK(t, w.handler.Close(t.Context()))
			}

			r := redislog.NewReader(client)
			handful := func(what string, read func()) {
				trips.Store(0)
				if read(); trips.Load() == 0 || trips.Load() > 10 {
					t.Errorf("%s took %d round trips", what, trips.Load())
				}
			}
			handful("Names", func() { readerEqual(t, "names", slices.Concat(book, ours), readerNames(t, r)) })
			handful("Recent", func() { readerEqual(t, "lines", readerTimes(100, "m"), readerRecent(t, r, redislog.Query{})) })
			handful("Common", func() {
				messages, examples := readerCommon(t, r, redislog.Query{Examples: true}).Messages, 0
				for _, m := range messages {
					if m.Example != nil {
						examples++
					}
				}
				readerEqual(t, "messages and examples", []int{100, 90}, []int{len(messages), examples})
			})
			next := readerFollow(t, r, redislog.Query{Limit: 1})
			next.expect("m")
			newReaderWriter(t, client, ours[0]).info("followed")
			next.expect("followed")
		})
	}
}
