// Package callsite tells, from the stack, the few kinds of log call that a
// record alone does not reveal and that the handler must treat differently.
package callsite

import (
	"context"
	"log/slog"
	"reflect"
	"runtime"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A Kind is where a log call came from. Where several apply, the greatest wins.
type Kind uint8

const (
	// Ordinary is any other call.
	Ordinary Kind = iota
	// Hook is a go-redis hook that reports on the application's commands. It needs
	// no special treatment, but the same call site may be Own the next time.
	Hook
	// Print is a call through package log, which holds a mutex until it returns.
	Print
	// Connecting is go-redis making a connection, which a write may be waiting for.
	Connecting
	// Own is code that go-redis runs for a handler's own commands, such as a hook.
	Own
	// Fatal is log.Fatal or log.Panic, which reach a handler as log.Print does.
	Fatal

	// unwinding is the frame below which a deferred call finds the log.Panic that set it off.
	unwinding
)

const (
	skip     = 3 // the frames of runtime.Callers, of this package and of the handler
	logDepth = 3 // those through which package log calls a handler
)

// Of returns the kind of the log call that is under way, whose record has the
// program counter pc. It must be called directly from Handle.
//
// Walking the stack is slow, so a call site that was Ordinary once is trusted to
// be so again. The exception is a helper that both the application and its hook
// log through. While a handler is using Redis, the stack is therefore walked again:
// for each call that would wait, since a hook that waited for its own write would
// stall it, and otherwise once, which is enough to stop a hook feeding on itself.
func Of(ctx context.Context, pc uintptr, waits bool) Kind {
	if ctx.Value(ownKey{}) != nil {
		return Own
	}
	now := currentWriteID()
	site, known := sites.get(pc)
	if known && site.kind == Ordinary && (now == 0 || now == site.writeID && !waits) {
		return Ordinary
	}
	var stack [64]uintptr
	kind := Ordinary
	if now == 0 {
		kind = kindOf(stack[:runtime.Callers(skip, stack[:logDepth])])
	}
	if kind == Ordinary {
		kind = kindOf(stack[:runtime.Callers(skip, stack[:])])
	}
	if !known || site.kind == Ordinary {
		sites.put(pc, entry{kind, now})
	}
	return kind
}

// fromLogLevel is enabled from the level that slog.SetLogLoggerLevel gives package log.
var fromLogLevel = ifSlogsOwn(slog.Default().Handler())

func ifSlogsOwn(h slog.Handler) slog.Handler {
	if reflect.TypeOf(h).String() != "*slog.defaultHandler" {
		return slog.DiscardHandler // an earlier init has replaced it, perhaps by one that calls us
	}
	return h
}

// MayBeLog reports whether package log can be what offers a record so. It spares disabled Debug calls [IsFatal].
func MayBeLog(ctx context.Context, level slog.Level) bool {
	return ctx == context.Background() && (level >= slog.LevelInfo || fromLogLevel.Enabled(ctx, level))
}

// IsFatal reports whether log.Fatal or log.Panic is asking if a level is enabled,
// through at most one other handler. It must be called directly from Enabled.
func IsFatal() bool {
	var stack [logDepth + 1]uintptr
	return kindOf(stack[:runtime.Callers(skip, stack[:])]) == Fatal
}

func kindOf(stack []uintptr) Kind {
	kind, deferred := Ordinary, false
	for _, pc := range stack {
		e, ok := frames.get(pc)
		if !ok {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			e.kind = kindOfFunction(frame.Function)
			frames.put(pc, e)
		}
		if deferred = deferred || e.kind == unwinding; !deferred || e.kind < Fatal {
			kind = max(kind, e.kind)
		}
	}
	return kind
}

// Asked of the linker, so that a fork or a vendored copy is recognised too.
var (
	goRedisPath = reflect.TypeFor[redis.Client]().PkgPath()
	runOwnName  = runtime.FuncForPC(reflect.ValueOf(RunOwn).Pointer()).Name()
)

func kindOfFunction(name string) Kind {
	if name, ok := strings.CutPrefix(name, "log."); ok {
		switch strings.TrimPrefix(name, "(*Logger).") {
		case "Fatal", "Fatalf", "Fatalln", "Panic", "Panicf", "Panicln":
			return Fatal
		case "Print", "Printf", "Println", "Output":
			return Print
		}
	}
	if name, ok := strings.CutPrefix(name, goRedisPath); ok {
		if strings.HasPrefix(name, "/internal/pool.") || strings.HasPrefix(name, ".(*sentinelFailover).") {
			return Connecting
		}
		return Hook
	}
	switch name {
	case runOwnName:
		return Own
	case "runtime.gopanic":
		return unwinding
	}
	return Ordinary
}
