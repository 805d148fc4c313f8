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
	write Write
	waits bool
	kinds []Kind
}

func (*probe) Enabled(context.Context, slog.Level) bool { return true }

func (p *probe) Handle(_ context.Context, r slog.Record) error {
	p.kinds = append(p.kinds, Of(r.PC, p.write, p.waits))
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
	p.write = 1
	helper(p)
	underGoRedis() // the site has had its look in this write
	p.waits = true
	underGoRedis()
	p.write, p.waits = 0, false
	helper(p)
	underGoRedis() // and is never trusted again

	if diff := cmp.Diff([]Kind{Ordinary, Ordinary, Ordinary, Ordinary, goRedis, Ordinary, goRedis}, p.kinds); diff != "" {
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
	if diff := cmp.Diff([]Kind{logPrint, Fatal}, p.kinds); diff != "" {
		t.Errorf("kinds (-want +got):\n%s", diff)
	}
}
