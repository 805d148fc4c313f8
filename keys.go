package redislog

import (
	"strings"
	"unicode"

	"github.com/redislog/redislog/internal/schema"
)

// The recent and common keys are those of Redis in Action, section 5.1.
// What this package adds to them goes under ownPrefix.
const (
	recentPrefix = "recent:"
	commonPrefix = "common:"
	ownPrefix    = "rlog:"

	maxNameBytes = 64
)

// keys implements [schema.Keys].
type keys struct{ prefix string }

func (k keys) Names() string { return k.prefix + ownPrefix + "names" }

func (k keys) Streams(name string, tagged bool) []schema.Stream {
	streams := make([]schema.Stream, len(severities))
	for s := range streams {
		id := spell(name, tagged) + ":" + severity(s).String()
		common, own := k.prefix+commonPrefix+id, k.prefix+ownPrefix+id
		streams[s] = schema.Stream{
			Recent:   k.prefix + recentPrefix + id,
			Counter:  own + ":n",
			Examples: own + ":eg",
			Details:  own + ":d",
			Lock:     own + ":lock",
			Merged:   own + ":dm",
			Current:  schema.Slot{Label: common + ":start", Counts: common, Ledger: own + ":cut"},
			Previous: schema.Slot{Label: common + ":pstart", Counts: common + ":last", Ledger: own + ":pcut"},
		}
	}
	return streams
}

func (k keys) Marker(name string, tagged bool, batch string) string {
	return k.prefix + ownPrefix + spell(name, tagged) + ":w:" + batch
}

func spell(name string, tagged bool) string {
	if tagged {
		return "{" + name + "}"
	}
	return name
}

// cleanName makes name safe in a key, a hash tag and a shell.
func cleanName(name string) string {
	return schema.Cut(strings.Map(func(r rune) rune {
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
		if name, ok := strings.CutSuffix(id, ":"+s.Name); ok {
			if len(name) > 2 && name[0] == '{' && name[len(name)-1] == '}' {
				name = name[1 : len(name)-1]
			}
			return name, true
		}
	}
	return "", false
}
