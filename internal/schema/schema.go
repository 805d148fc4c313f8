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

// Keys names every key. The root package's keys.go implements it. Tagged keys
// have the name as a hash tag, so that they share a slot.
type Keys interface {
	// Names is the sorted set of the names that logged last.
	Names() string
	// Streams returns a name's streams, by severity.
	Streams(name string, tagged bool) []Stream
	// Marker is the string that says that a writer's batch was stored.
	Marker(name string, tagged bool, batch string) string

	// Clean returns what a handler makes of a name. The book's code uses it as it is.
	Clean(name string) string
	// Patterns returns what to SCAN for to find the book's keys, and to find the others.
	Patterns() (book, own string)
	// Owner returns the name that key is a stream's key or a marker of, if it is one.
	Owner(key string) (name string, tagged, ok bool)
}

// A Stream is the keys of one name and severity.
type Stream struct {
	Recent   string // list: the newest lines, newest first
	Counter  string // string: how many records Recent has been given, trimmed ones included
	Examples string // sorted set: lines of the current hour, scored by the ID of their message
	Details  string // list: what package details encodes
	Lock     string // string: held for a moment by the writer that prunes the set
	Merged   string // string: set at each merge of Details, so that two cannot both commit
	Current  Slot
	Previous Slot
}

// Keys returns all the keys of s.
func (s Stream) Keys() []string {
	return []string{
		s.Recent, s.Counter, s.Examples, s.Details, s.Lock, s.Merged,
		s.Current.Label, s.Current.Counts, s.Current.Ledger, s.Previous.Label, s.Previous.Counts, s.Previous.Ledger,
	}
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
