package callsite

import (
	"context"
	"log"
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
)

// probe is a handler that notes the kind of each call.
type probe struct {
	slog.Handler
	waits bool
	kinds []Kind
}

func (*probe) Enabled(context.Context, slog.Level) bool { return true }

func (p *probe) Handle(ctx context.Context, r slog.Record) error {
	p.kinds = append(p.kinds, Of(ctx, r.PC, p.waits))
	return nil
}

//go:noinline
func helper(p *probe) { slog.New(p).Info("from one call site") }

func TestSharedHelperIsLookedAtAgainDuringAWrite(t *testing.T) {
	sites = cache{}
	client := redis.NewClient(&redis.Options{})
	defer client.Close()
	p := &probe{}
	underGoRedis := func() {
		client.Watch(t.Context(), func(*redis.Tx) error { helper(p); return nil }) // dials nothing
	}

	helper(p)
	underGoRedis() // no write: the cache is trusted
	begun, end, ended := make(chan bool), make(chan bool), make(chan error)
	go func() { ended <- RunOwn(t.Context(), func(context.Context) error { begun <- true; <-end; return nil }) }()
	<-begun
	helper(p)
	underGoRedis() // the site has had its look in this write
	p.waits = true
	underGoRedis()
	close(end)
	<-ended
	p.waits = false
	helper(p)
	underGoRedis() // and is never trusted again

	if diff := cmp.Diff([]Kind{Ordinary, Ordinary, Ordinary, Ordinary, Hook, Ordinary, Hook}, p.kinds); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}

func TestPanicIsToldFromPrint(t *testing.T) {
	p := &probe{}
	logger := slog.NewLogLogger(p, slog.LevelInfo)
	for _, call := range []func(*log.Logger, ...any){(*log.Logger).Print, (*log.Logger).Panic} {
		func() {
			defer func() { _ = recover() }()
			call(logger, "text")
		}()
	}
	if diff := cmp.Diff([]Kind{Print, Fatal}, p.kinds); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}

func TestWhatIsDeferredUnderPanicIsNotFatal(t *testing.T) {
	p := &probe{}
	logger := slog.NewLogLogger(p, slog.LevelInfo)
	func() {
		defer func() { _ = recover() }()
		defer slog.New(p).Info("request done")
		defer logger.Print("cleaning up")
		logger.Panic("text")
	}()
	if diff := cmp.Diff([]Kind{Fatal, Print, Ordinary}, p.kinds); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}

func TestAnApplicationsDefaultHandlerIsNotAskedForLogsLevel(t *testing.T) {
	if ifSlogsOwn(&probe{}) != slog.DiscardHandler || fromLogLevel != slog.Default().Handler() {
		t.Error("want slog's own handler, and no other")
	}
}

func TestOwnIsToldByStackOrByContext(t *testing.T) {
	p := &probe{}
	var own context.Context
	RunOwn(t.Context(), func(ctx context.Context) error {
		own = ctx
		slog.New(p).Info("with no context")
		return nil
	})
	slog.New(p).InfoContext(own, "later")
	if diff := cmp.Diff([]Kind{Own, Own}, p.kinds); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}

func TestGoroutinesHaveNamesOfTheirOwn(t *testing.T) {
	other := make(chan string)
	go func() { other <- Goroutine() }()
	if ours, again, theirs := Goroutine(), Goroutine(), <-other; ours != again || ours == theirs {
		t.Errorf("ours is %q and then %q, and another's %q", ours, again, theirs)
	}
}
