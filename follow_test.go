package redislog_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/test/redistest"
)

func init() { read.PollInterval = 10 * time.Millisecond }

// A readerTail is a Follow loop that runs only while the test pulls on it.
type readerTail struct {
	tb   testing.TB
	next func() (redislog.Line, error, bool)
}

func readerFollow(tb testing.TB, r *redislog.Reader, q redislog.Query) readerTail {
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	next, stop := iter.Pull2(r.Follow(ctx, q))
	tb.Cleanup(func() { cancel(); stop() })
	return readerTail{tb, next}
}

func (f readerTail) line() redislog.Line {
	f.tb.Helper()
	line, err, ok := f.next()
	if err != nil || !ok {
		f.tb.Fatalf("Follow gave no line: %v", err)
	}
	return line
}

func (f readerTail) lineAfterErrors() redislog.Line {
	for {
		if line, err, _ := f.next(); err == nil {
			return line
		}
	}
}

func (f readerTail) expect(messages ...string) {
	f.tb.Helper()
	for _, want := range messages {
		if got := f.line(); got.Message != want || got.Skipped != 0 {
			f.tb.Fatalf("got %q after %d skipped, want %q", got.Message, got.Skipped, want)
		}
	}
}

func TestFollowStartsWithTheLastLinesAndKeepsIdenticalOnes(t *testing.T) {
	client := redistest.Start(t).Client()
	w := newReaderWriter(t, client, "api")
	w.info("too old", "a", "b")
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Limit: 2})
	f.expect("a", "b")
	for range 2 {
		w.log(time.Time{}, slog.LevelInfo, readerTimes(3, "same"))
		f.expect(readerTimes(3, "same")...)
	}
	w.info("end")
	f.expect("end")
}

func TestFollowAccountsForEveryLineOfABusyWriter(t *testing.T) {
	client := redistest.Start(t).Client()
	w := newReaderWriter(t, client, "api", redislog.WithRecentLimit(10))
	w.info("1")
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Limit: 1})
	f.expect("1")

	ctx, cancel := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer cancel()
	writer.Go(func() {
		for i, logger := 2, slog.New(w.handler); ctx.Err() == nil; i++ {
			logger.Info(strconv.Itoa(i))
			w.handler.Flush(t.Context())
		}
	})
	for position, gaps := int64(1), 0; gaps < 4; {
		line := f.line()
		if position += line.Skipped + 1; line.Message != strconv.FormatInt(position, 10) || line.Seq != position {
			t.Fatalf("got line %s at %d after %d skipped, want line %d", line.Message, line.Seq, line.Skipped, position)
		}
		if line.Skipped > 0 {
			gaps++
		}
	}
}

func TestFollowFindsNewNamesAndSeverities(t *testing.T) {
	client := redistest.Start(t).Client()
	api := newReaderWriter(t, client, "api")
	api.log(time.Now(), slog.LevelWarn, []string{"first"})
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Limit: 1, Level: slog.LevelWarn})
	f.expect("first")
	api.info("below the level")
	readerBook(t, client, "api", time.Now(), "new severity")
	f.expect("new severity")
	newReaderWriter(t, client, "web").log(time.Now(), slog.LevelWarn, []string{"new", "name"})
	f.expect("new", "name")
}

func TestFollowReportsAnUnknownNameAndWaitsForIt(t *testing.T) {
	_, client := redistest.Mini(t)
	w := newReaderWriter(t, client, "api")
	w.info("known")
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Names: []string{"api", "web"}, Limit: 1})
	if _, err, _ := f.next(); !errors.Is(err, redislog.ErrUnknownName) {
		t.Fatalf("got %v, want ErrUnknownName", err)
	}
	f.expect("known")
	newReaderWriter(t, client, "web").info("here now")
	f.expect("here now")
}

func TestFollowResumesAfterAnOutage(t *testing.T) {
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr, ReadTimeout: 250 * time.Millisecond, MaxRetries: -1})
	defer client.Close()
	w := newReaderWriter(t, server.Client(), "api")
	w.info("before")
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Limit: 1})
	readerEqual(t, "the first line", "before", f.lineAfterErrors().Message)

	proxy.SetSilent(true)
	w.info("during")
	if line, err, _ := f.next(); err == nil {
		t.Fatalf("got %q, want an error", line.Message)
	}
	proxy.SetSilent(false)
	proxy.CutAll()
	readerEqual(t, "the line after an outage", "during", f.lineAfterErrors().Message)

	server.Restart() // with no data
	newReaderWriter(t, server.Client(), "api").info("afresh")
	readerEqual(t, "the line after a restart", "afresh", f.lineAfterErrors().Message)
}

func TestFollowReadsNoLinesWhileNothingChangesAndEndsWithItsContext(t *testing.T) {
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr})
	defer client.Close()
	newReaderWriter(t, server.Client(), "api").info("old")

	ctx, cancel := context.WithCancel(t.Context())
	var follower sync.WaitGroup
	defer follower.Wait()
	defer cancel()
	proxy.Record()
	follower.Go(func() {
		for line, err := range redislog.NewReader(client).Follow(ctx, redislog.Query{}) {
			t.Errorf("got %q, %v; want nothing", line.Message, err)
		}
	})
	var sent map[string]int
	redistest.Eventually(t, "a second look at the index", func() bool {
		sent = make(map[string]int)
		for _, command := range proxy.Commands() {
			sent[command[0]]++
		}
		return sent["zrevrange"] > 1
	})
	readerEqual(t, "SCANs, and LRANGEs of five severities in two forms", []int{1, 10}, []int{sent["scan"], sent["lrange"]})
}

func TestMatchComesBeforeTheLimit(t *testing.T) {
	server := redistest.Start(t)
	proxy := redistest.NewProxy(t, server.Addr)
	var needles []string
	for i := range 25 {
		needles = append(needles, "needle "+strconv.Itoa(i))
		w := newReaderWriter(t, server.Client(), strconv.Itoa(i), redislog.WithRecentLimit(1000))
		w.log(time.Unix(1e9+int64(i), 0), slog.LevelInfo, needles[i:])
		w.info(readerTimes(999, "hay")...)
	}
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr})
	defer client.Close()
	r := redislog.NewReader(client)
	readerNames(t, r) // connects and scans

	q := redislog.Query{Limit: 22, Match: func(l redislog.Line) bool { return l.Message != "hay" }}
	before := proxy.RoundTrips()
	readerEqual(t, "Recent", needles[3:], readerRecent(t, r, q))
	if n := proxy.RoundTrips() - before; n > 10 {
		t.Errorf("25,000 lines took %d round trips", n)
	}
	readerFollow(t, r, q).expect(needles[3:]...)
}

func TestFollowReportsAGapBeforeALineThatDoesNotMatch(t *testing.T) {
	client := redistest.Start(t).Client()
	w := newReaderWriter(t, client, "api", redislog.WithRecentLimit(10))
	w.info("first", "hay")
	f := readerFollow(t, redislog.NewReader(client), redislog.Query{Limit: 1, Match: func(l redislog.Line) bool { return l.Message != "hay" }})
	f.expect("first")
	w.info(readerTimes(25, "hay")...)
	readerEqual(t, "the gap", redislog.Line{Name: "api", Severity: "info", Skipped: 15}, f.line())
	w.info("hay", "last")
	f.expect("last")
}
