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

// A Write tells one spell of calls to the Redis client from the next. It is
// zero between them, when no log call can be Own.
type Write uint8

// Of returns the kind of the log call that is under way, whose record has the
// program counter pc. It must be called directly from Handle.
//
// A slog call usually pays for one table lookup. An ordinary call site may be a
// helper that a hook uses too, so during a Write it is looked at again: always
// for a call that would wait, and otherwise once, which ends any feedback.
func Of(pc uintptr, write Write, waits bool) Kind {
	site, known := sites.get(pc)
	if known && site.kind == Ordinary && (write == 0 || write == site.write && !waits) {
		return Ordinary
	}
	const skip = 3 // runtime.Callers, Of and Handle
	var stack [64]uintptr
	kind := Ordinary
	if write == 0 {
		const logDepth = 3 // the frames through which package log calls a handler
		kind = kindOf(stack[:runtime.Callers(skip, stack[:logDepth])])
	}
	if kind == Ordinary {
		kind = kindOf(stack[:runtime.Callers(skip, stack[:])])
	}
	if !known || site.kind == Ordinary {
		sites.put(pc, entry{kind, write})
	}
	return kind
}

func kindOf(stack []uintptr) Kind {
	kind := Ordinary
	for _, pc := range stack {
		e, ok := frames.get(pc)
		if !ok {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			e.kind = kindOfFunction(frame.Function)
			frames.put(pc, e)
		}
		kind = max(kind, e.kind)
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

type entry struct {
	kind  Kind
	write Write // in which it was found
}

// A cache maps program counters to entries without locks. A collision only evicts.
type cache [1 << 12]atomic.Uint64

func (c *cache) slot(pc uintptr) *atomic.Uint64 {
	return &c[uint64(pc)*0x9E3779B97F4A7C15>>(64-12)] // Fibonacci hashing
}

func (c *cache) get(pc uintptr) (entry, bool) {
	packed := c.slot(pc).Load()
	return entry{Kind(packed), Write(packed >> 8)}, pc != 0 && packed>>16 == uint64(pc)
}

func (c *cache) put(pc uintptr, e entry) {
	if pc != 0 {
		c.slot(pc).Store(uint64(pc)<<16 | uint64(e.write)<<8 | uint64(e.kind))
	}
}
