// Package schema is what writers and readers agree on: the roles of the keys,
// their limits, and the encodings that are not plain text.
package schema

import "hash/fnv"

// Limits that keep every key small enough for a shared Redis.
const (
	MaxElements     = 1000   // in any list or sorted set
	ExactMessages   = 800    // distinct messages in an hour that are all counted exactly
	MaxLineBytes    = 10_000 // of a line in a recent list
	MaxMessageBytes = 1000   // of a member of a common set
	MaxExampleBytes = 1000   // of an example line
)

// A Stream is the keys of one name and severity.
type Stream struct {
	Recent   string // list: the newest lines, newest first
	Counter  string // string: how many records Recent has been given, trimmed ones included
	Examples string // sorted set: lines of the current hour, scored by the ID of their message
	Current  Slot
	Previous Slot
}

// A Slot is the keys that hold one hour.
type Slot struct {
	Label  string // string: which hour
	Counts string // sorted set: message to count
	Ledger string // string: an encoded Ledger, once Counts has had to leave a message out
}

// ID identifies a counted message. It has 52 bits, so that it is exact as a score.
func ID(message string) int64 {
	h := fnv.New64a()
	h.Write([]byte(message))
	return int64(h.Sum64() & (1<<52 - 1))
}
