// Package callsite tells, from the stack, the few kinds of log call that a
// record alone does not reveal and that the handler must treat differently.
package callsite

import (
	"runtime"
	"strings"
	"sync/atomic"
)

// A Kind is where a log call came from. Where several apply, the greatest wins.
type Kind uint8

const (
	// Ordinary is any other call.
	Ordinary Kind = iota
	// logPrint and goRedis are ordinary this time, but their call site may not be the next.
	logPrint
	goRedis
	// Fatal is log.Fatal or log.Panic, which reach a handler as log.Print does.
	Fatal
	// Connecting is go-redis making a connection, which a write may be waiting for.
	Connecting
	// Own is a hook, or go-redis's logger, reporting on a handler's own commands.
	Own
)

// Of returns the kind of the log call that is under way, whose record has the
// program counter pc. It must be called directly from Handle. Unless writing
// is set, the call is known not to be Own, which can save most of a stack walk.
//
// A call site that has once been seen outside package log and go-redis is taken
// to be ordinary for good, so a slog call pays for one table lookup.
func Of(pc uintptr, writing *atomic.Bool) Kind {
	if _, ordinary := sites.get(pc); ordinary {
		return Ordinary
	}
	const skip = 3 // runtime.Callers, Of and Handle
	var stack [64]uintptr
	if !writing.Load() {
		// Package log calls a handler through exactly this many frames.
		const logDepth = 3
		if kind := kindOf(stack[:runtime.Callers(skip, stack[:logDepth])]); kind != Ordinary {
			return kind
		}
	}
	kind := kindOf(stack[:runtime.Callers(skip, stack[:])])
	if kind == Ordinary {
		sites.put(pc, kind)
	}
	return kind
}

func kindOf(stack []uintptr) Kind {
	kind := Ordinary
	for _, pc := range stack {
		k, ok := frames.get(pc)
		if !ok {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			k = kindOfFunction(frame.Function)
			frames.put(pc, k)
		}
		kind = max(kind, k)
	}
	return kind
}

func kindOfFunction(name string) Kind {
	if name, ok := strings.CutPrefix(name, "log."); ok {
		name = strings.TrimPrefix(name, "(*Logger).")
		switch {
		case strings.HasPrefix(name, "Fatal"), strings.HasPrefix(name, "Panic"):
			return Fatal
		case strings.HasPrefix(name, "Print"):
			return logPrint
		}
	}
	if name, ok := strings.CutPrefix(name, "github.com/redis/go-redis/v9"); ok {
		if strings.HasPrefix(name, "/internal/pool.") || strings.HasPrefix(name, ".(*sentinelFailover).") {
			return Connecting
		}
		return goRedis
	}
	if strings.Contains(name, "/redislog/internal/store.") {
		return Own
	}
	return Ordinary
}

// What is known of the program counters of records, and of stack frames.
var sites, frames cache

// A cache maps program counters to kinds without locks. A collision only evicts.
type cache [1 << 12]atomic.Uint64

func (c *cache) slot(pc uintptr) *atomic.Uint64 {
	return &c[uint64(pc)*0x9E3779B97F4A7C15>>(64-12)] // Fibonacci hashing
}

func (c *cache) get(pc uintptr) (Kind, bool) {
	entry := c.slot(pc).Load()
	return Kind(entry), pc != 0 && entry>>8 == uint64(pc)
}

func (c *cache) put(pc uintptr, kind Kind) {
	if pc != 0 {
		c.slot(pc).Store(uint64(pc)<<8 | uint64(kind))
	}
}
