package tenanttest

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// A hook logs each dial, command and pipeline.
type hook func(ctx context.Context, message string)

func (h hook) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		h(ctx, "dial")
		return next(ctx, network, addr)
	}
}

func (h hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		h(ctx, cmd.Name())
		return next(ctx, cmd)
	}
}

func (h hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		defer h(ctx, "pipeline")
		return next(ctx, cmds)
	}
}

// clientLog is go-redis's logger, which can safely be set only once. It is
// silent until it is given a hook.
type clientLog struct{ atomic.Pointer[hook] }

func (l *clientLog) Printf(ctx context.Context, format string, args ...any) {
	if h := l.Load(); h != nil {
		(*h)(ctx, "go-redis: "+fmt.Sprintf(format, args...))
	}
}

var goRedisLog clientLog

func TestMain(m *testing.M) {
	redis.SetLogger(&goRedisLog)
	m.Run()
}

// The ways to log.
var (
	withContext    hook = func(ctx context.Context, message string) { slog.InfoContext(ctx, message) }
	withoutContext hook = func(_ context.Context, message string) { slog.Error(message) }
	withPrintf     hook = func(_ context.Context, message string) { log.Printf("%s", message) }
	sharedHelper   hook = func(_ context.Context, message string) { slog.Info(message) }
)

// logEverything makes h the process's handler, and has go-redis log through it.
func logEverything(t *testing.T, h *redislog.Handler, through hook) {
	old, flags := slog.Default(), log.Flags()
	slog.SetDefault(slog.New(h))
	goRedisLog.Store(&through)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		h.Close(ctx) // or the hook would report the last UNWATCH to standard error
		goRedisLog.Store(nil)
		slog.SetDefault(old)
		log.SetOutput(os.Stderr)
		log.SetFlags(flags)
	})
}

func finishes(t *testing.T, what string, f func()) {
	t.Helper()
	done := make(chan struct{})
	go func() { defer close(done); f() }()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatalf("%s is deadlocked", what)
	}
}

// checkFallsQuiet fails if writing records keeps giving rise to more of them.
func checkFallsQuiet(t *testing.T, h *redislog.Handler) {
	t.Helper()
	for range 10 {
		before := h.Stats().Accepted
		if flush(t, h); h.Stats().Accepted == before {
			return
		}
	}
	t.Errorf("the log feeds on itself: %+v", h.Stats())
}

func TestLoggingHooksNeitherDeadlockNorFeedBack(t *testing.T) {
	redistest.Long(t)
	for name, tc := range map[string]struct{ application, hook hook }{
		"without context": {func(_ context.Context, m string) { slog.Error(m) }, withoutContext},
		// In these, one function, and so one call site, serves the application and its hook.
		"with context":                  {withContext, withContext},
		"log.Printf":                    {withPrintf, withPrintf},
		"shared helper without context": {sharedHelper, sharedHelper},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m mode) {
				redistest.ThisHour()
				ctx, server := t.Context(), redistest.Start(t)
				client := connect(t, redis.Options{Addr: server.Addr, PoolSize: 1, PipelinePoolSize: -1, MaxRetries: -1, DialerRetries: 1})
				client.AddHook(tc.hook)
				h := m.handler(t, client, redislog.WithTimeout(10*time.Millisecond))
				logEverything(t, h, tc.hook)
				work := func() {
					spread(2, 4, func(int) {
						tc.application(ctx, "work")
						increment(ctx, client, func() {}) // the hook logs while the only connection is taken
					})
				}
				counted := func() int {
					admin := server.Client()
					return scores(admin, common)["work"] + scores(admin, "common:app:error")["work"]
				}

				finishes(t, "with Redis up, the application", work)
				checkFallsQuiet(t, h)
				check(t, "records counted with Redis up", 4, counted())

				server.Kill()
				finishes(t, "with Redis down, the application", work)
				server.Restart()
				checkFallsQuiet(t, h)
				check(t, "records counted after the outage", 4, counted())
			})
		})
	}
}

func TestHookLogsOnlyTheApplicationsCommands(t *testing.T) {
	redistest.Long(t)
	server, cluster := redistest.Start(t), redistest.StartCluster(t, 1, 0)
	for name, through := range map[string]hook{"context": withContext, "printf": withPrintf} {
		nodes := cluster.Client()
		nodes.OnNewNode(func(node *redis.Client) { node.AddHook(through) })
		plain := server.Client()
		plain.AddHook(through)
		for id, client := range map[string]redis.UniversalClient{name: plain, "{" + name + "}": nodes} {
			t.Run(id, func(t *testing.T) {
				redistest.ThisHour()
				h := waiting.handler(t, client, redislog.WithName(name), redislog.WithTimeout(10*time.Millisecond))
				logEverything(t, h, through)
				redistest.Must(client.Incr(t.Context(), "visits").Result())
				checkFallsQuiet(t, h)

				before := h.Stats().Accepted
				for range 20 {
					slog.Info("work")
				}
				flush(t, h)
				check(t, "records accepted", 20, h.Stats().Accepted-before)
				counts := scores(client, "common:"+id+":info")
				check(t, "the application's command", 1, counts["incr"])
				check(t, "the handler's commands", 0, counts["watch"]+counts["unwatch"])
			})
		}
	}
}

// Sentinel's client logs while it holds the lock that every new connection needs.
func TestClientLoggerThroughASentinelFailover(t *testing.T) {
	redistest.Long(t)
	redistest.ThisHour()
	sentinel := redistest.StartSentinel(t)
	client := sentinel.Client()
	// With this timeout, a call that waited for itself would not come back in time.
	h := waiting.handler(t, client, redislog.WithTimeout(time.Hour))
	logEverything(t, h, withoutContext)

	finishes(t, "the first connection", func() { client.Ping(t.Context()) })
	checkFallsQuiet(t, h)
	if len(scores(client, "common:app:error")) == 0 {
		t.Error("go-redis's discovery of the master was not logged")
	}
	sentinel.Failover()
	finishes(t, "logging to the new master", func() { slog.Info("after") })
	checkFallsQuiet(t, h)
	check(t, "counts", tally{"after": 1}, scores(sentinel.Master().Client(), common))
}

func TestAPanickingHookOnAShardIsAnError(t *testing.T) {
	t.Parallel()
	var hasPanicked sync.Map // by key
	bug := redistest.Before(func(cmds []redis.Cmder) error {
		if args := cmds[0].Args(); len(args) > 1 && strings.HasPrefix(fmt.Sprint(args[1]), "rlog:") {
			hasPanicked.Store(args[1], true)
			panic("a bug")
		}
		return nil
	})
	cluster := redistest.StartCluster(t, 1, 0).Client()
	cluster.OnNewNode(func(node *redis.Client) { node.AddHook(bug) })
	ring := redistest.HookedRing(t, bug, redistest.Start(t))
	for _, client := range []redis.UniversalClient{cluster, ring} {
		hasPanicked.Clear()
		h := buffered.handler(t, client)
		slog.New(h).Info("hello")
		redistest.Eventually(t, "the index's and the write's panics", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			_, index := hasPanicked.Load("rlog:names")
			return strings.Contains(fmt.Sprint(h.Flush(ctx)), "a bug") && index
		})
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		h.Close(ended)
	}
}

func TestAShardsHookDoesNotLogTheIndexCommands(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	var h *redislog.Handler
	ring := redistest.HookedRing(t, redistest.Before(func(cmds []redis.Cmder) error { slog.New(h).Info(cmds[0].Name()); return nil }), server)
	h = waiting.handler(t, ring)
	slog.New(h).Info("ours")
	redistest.Eventually(t, "the name to be listed", func() bool { return len(scores(server.Client(), "rlog:names")) > 0 })
	check(t, "records", 1, h.Stats().Accepted)
	check(t, "Close", nil, h.Close(t.Context()))
}
