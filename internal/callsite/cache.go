package callsite

import "sync/atomic"

// What is known of the program counters of records, and of stack frames.
var sites, frames cache

type entry struct {
	kind    Kind
	writeID writeID // in which it was found
}

// A cache maps program counters to entries without locks. A collision only evicts.
type cache [1 << 12]atomic.Uint64

func (c *cache) slot(pc uintptr) *atomic.Uint64 {
	return &c[uint64(pc)*0x9E3779B97F4A7C15>>(64-12)] // Fibonacci hashing
}

func (c *cache) get(pc uintptr) (entry, bool) {
	packed := c.slot(pc).Load()
	return entry{Kind(packed), writeID(packed >> 8)}, pc != 0 && packed>>16 == uint64(pc)
}

func (c *cache) put(pc uintptr, e entry) {
	if pc != 0 {
		c.slot(pc).Store(uint64(pc)<<16 | uint64(e.writeID)<<8 | uint64(e.kind))
	}
}
