package doctor

import (
	"slices"
	"strings"

	"github.com/redislog/redislog/internal/schema"
)

// maxKeyNameBytes is far more than any name of ours needs.
const maxKeyNameBytes = 300

// A Layout is how keys are named. A space is a name as it appears in keys, in
// one form. It follows a key's first colon, and one or two segments follow it.
type Layout struct {
	Index    string   // the key that lists names
	Patterns []string // between them, they match every key
	Spaces   func(name string) []string
	Streams  func(space string) []schema.Stream
	Marker   func(space, writerID string) string
}

// A role is what a key is for.
type role int

const (
	recent role = iota
	counts
	label
	ledger
	counter
	examples
	marker
	index
)

// redisType returns what TYPE should say.
func (r role) redisType() string {
	switch r {
	case recent:
		return "list"
	case counts, examples, index:
		return "zset"
	}
	return "string"
}

// A key is one of ours, and what was seen of it. What was not seen stays zero.
type key struct {
	name  string
	role  role
	space string
	slot  schema.Slot // of counts
	tally string      // of the current counts: the key that counts its records

	shard     string
	redisType string
	noTTL     bool
	elements  int64
	bytes     int64   // in memory
	longest   int64   // the longest element read, or the length of a string
	unread    bool    // some elements were not read
	head      string  // the start of a string
	total     float64 // of the scores read
	rate      float64 // how fast a counter rose, a second
}

func (k *key) wrongType() bool { return k.redisType != k.role.redisType() }

// A scope is the keys that were asked about.
type scope struct {
	Layout
	names  []string // none means all
	spaces []string
}

func newScope(layout Layout, names []string) scope {
	s := scope{Layout: layout, names: names}
	for _, name := range names {
		s.spaces = append(s.spaces, layout.Spaces(name)...)
	}
	return s
}

// keysOf returns every key that space can have, markers apart.
func (l Layout) keysOf(space string) []key {
	var keys []key
	for _, s := range l.Streams(space) {
		keys = append(keys,
			key{name: s.Recent, role: recent},
			key{name: s.Counter, role: counter},
			key{name: s.Examples, role: examples},
			key{name: s.Current.Counts, role: counts, slot: s.Current, tally: s.Counter},
			key{name: s.Previous.Counts, role: counts, slot: s.Previous})
		for _, slot := range [...]schema.Slot{s.Current, s.Previous} {
			keys = append(keys, key{name: slot.Label, role: label}, key{name: slot.Ledger, role: ledger})
		}
	}
	for i := range keys {
		keys[i].space = space
	}
	return keys
}

// identify returns the key called name, if it is in scope. It guesses the space
// and spells that space's keys, so that one which merely resembles ours is left out.
func (s scope) identify(name string) (key, bool) {
	if name == s.Index {
		return key{name: name, role: index}, true
	}
	if len(name) > maxKeyNameBytes {
		return key{}, false
	}
	_, space, _ := strings.Cut(name, ":")
	lastSegment := name[strings.LastIndexByte(name, ':')+1:]
	for range 2 {
		end := strings.LastIndexByte(space, ':')
		if end < 0 {
			break
		}
		if space = space[:end]; len(s.names) > 0 && !slices.Contains(s.spaces, space) {
			continue
		}
		if name == s.Marker(space, lastSegment) {
			return key{name: name, role: marker, space: space}, true
		}
		for _, k := range s.keysOf(space) {
			if k.name == name {
				return k, true
			}
		}
	}
	return key{}, false
}
