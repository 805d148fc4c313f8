package redislog

import (
	"strings"
	"unicode"

	"github.com/redislog/redislog/internal/clip"
	"github.com/redislog/redislog/internal/schema"
)

// The recent and common keys are those of Redis in Action, section 5.1.
// What this package adds to them goes under ownPrefix.
const (
	recentPrefix = "recent:"
	commonPrefix = "common:"
	ownPrefix    = "rlog:"

	namesKey = ownPrefix + "names"

	maxNameBytes = 64
)

// A keyspace is a name as it appears in keys: bare, or as a hash tag.
type keyspace string

func bareKeys(name string) keyspace   { return keyspace(name) }
func taggedKeys(name string) keyspace { return keyspace("{" + name + "}") }

func (k keyspace) stream(s severity) schema.Stream {
	id := string(k) + ":" + s.String()
	common, own := commonPrefix+id, ownPrefix+id
	return schema.Stream{
		Recent:   recentPrefix + id,
		Counter:  own + ":n",
		Examples: own + ":eg",
		Current:  schema.Slot{Label: common + ":start", Counts: common, Ledger: own + ":cut"},
		Previous: schema.Slot{Label: common + ":pstart", Counts: common + ":last", Ledger: own + ":pcut"},
	}
}

// streams returns the keys of every severity, indexed by it.
func (k keyspace) streams() []schema.Stream {
	streams := make([]schema.Stream, len(severities))
	for s := range streams {
		streams[s] = k.stream(severity(s))
	}
	return streams
}

func (k keyspace) marker(writerID string) string {
	return ownPrefix + string(k) + ":w:" + writerID
}

// cleanName makes name safe in a key, a hash tag and a shell.
func cleanName(name string) string {
	return clip.Text(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(" \"'`{}", r) {
			return '_'
		}
		return r
	}, name), maxNameBytes)
}

// bookKeysPattern matches, in one SCAN, the keys under recentPrefix and under commonPrefix.
const bookKeysPattern = "[rc][eo][cm][em][no][tn]:*"

// nameInKey returns the name whose list or common set is key, in either form.
func nameInKey(key string) (name string, ok bool) {
	id, ok := strings.CutPrefix(key, recentPrefix)
	if !ok {
		id, ok = strings.CutPrefix(strings.TrimSuffix(key, ":last"), commonPrefix)
	}
	if !ok {
		return "", false
	}
	for _, s := range severities {
		if name, ok := strings.CutSuffix(id, ":"+s.name); ok {
			if len(name) > 2 && name[0] == '{' && name[len(name)-1] == '}' {
				name = name[1 : len(name)-1]
			}
			return name, true
		}
	}
	return "", false
}
