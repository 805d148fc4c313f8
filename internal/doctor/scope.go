package doctor

import (
	"slices"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

// maxKeyNameBytes is far more than any key of ours needs beside the prefix.
const maxKeyNameBytes = 300

// A role is what a key is for.
type role int

const (
	recent role = iota
	counts
	label
	ledger
	counter
	examples
	details
	flag // a marker or a lock: what matters is that it exists
	index
)

// redisType returns what TYPE should say.
func (r role) redisType() string {
	switch r {
	case recent, details:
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
	owner owner
	slot  schema.Slot // of counts
	tally string      // of the current counts: the key that counts its records

	shard     *server
	redisType string
	noTTL     bool
	elements  int64
	bytes     int64     // in memory
	longest   int64     // the longest element read, or the length of a string
	unread    bool      // some elements were not read
	head      string    // the start of a string
	readAt    time.Time // when head was read
	total     float64   // of the scores read
	rate      float64   // how fast a counter rose, a second
}

func (k *key) wrongType() bool { return k.redisType != k.role.redisType() }

// An owner is a name in one form of key.
type owner struct {
	name   string
	tagged bool
}

// A scope is the keys that were asked about.
type scope struct {
	schema.Keys
	names []string // none means all
}

// forms returns the forms under which name may be stored.
func (s scope) forms(name string) []owner {
	return []owner{{name, false}, {name, true}, {s.Clean(name), false}, {s.Clean(name), true}}
}

// keysOf returns every key that o can have, markers apart.
func (s scope) keysOf(o owner) []key {
	var keys []key
	for _, stream := range s.Streams(o.name, o.tagged) {
		for _, name := range stream.Keys() {
			k := key{name: name, owner: o, role: flag}
			switch current, previous := stream.Current, stream.Previous; name {
			case stream.Recent:
				k.role = recent
			case stream.Counter:
				k.role = counter
			case stream.Examples:
				k.role = examples
			case stream.Details:
				k.role = details
			case current.Counts:
				k.role, k.slot, k.tally = counts, current, stream.Counter
			case previous.Counts:
				k.role, k.slot = counts, previous
			case current.Label, previous.Label:
				k.role = label
			case current.Ledger, previous.Ledger:
				k.role = ledger
			}
			keys = append(keys, k)
		}
	}
	return keys
}

// identify returns the key called name, if it is ours and in scope.
func (s scope) identify(name string) (key, bool) {
	if name == s.Names() {
		return key{name: name, role: index}, true
	}
	if len(name) > len(s.Names())+maxKeyNameBytes {
		return key{}, false
	}
	var o owner
	var ours bool
	o.name, o.tagged, ours = s.Owner(name)
	if !ours || len(s.names) > 0 && !slices.ContainsFunc(s.names, func(asked string) bool { return slices.Contains(s.forms(asked), o) }) {
		return key{}, false
	}
	for _, k := range s.keysOf(o) {
		if k.name == name {
			return k, true
		}
	}
	return key{name: name, owner: o, role: flag}, true
}
