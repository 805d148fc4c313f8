package redislog

import (
	"slices"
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
		streams[s] = k.stream(spell(name, tagged), severity(s))
	}
	return streams
}

func (k keys) stream(spelled string, s severity) schema.Stream {
	id := spelled + ":" + s.String()
	common, own := k.prefix+commonPrefix+id, k.prefix+ownPrefix+id
	return schema.Stream{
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

func (keys) Clean(name string) string { return cleanName(name) }

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

func (k keys) Patterns() (book, own string) {
	const recentOrCommon = "[rc][eo][cm][em][no][tn]:" // so that one SCAN finds both
	prefix := globEscaper.Replace(k.prefix)
	return prefix + recentOrCommon + "*", prefix + ownPrefix + "*"
}

func (k keys) Owner(key string) (name string, tagged, ok bool) {
	_, spelled, _ := strings.Cut(strings.TrimPrefix(key, k.prefix), ":")
	last := key[strings.LastIndexByte(key, ':')+1:]
	// A name may hold colons, but only one or two segments follow it. Naming its
	// keys again leaves out those that merely resemble ours.
	for range 2 {
		end := strings.LastIndexByte(spelled, ':')
		if end < 0 {
			break
		}
		s := slices.IndexFunc(severities[:], func(s Severity) bool { return strings.HasPrefix(spelled[end+1:], s.Name) })
		name, spelled = spelled[:end], spelled[:end]
		if tagged = len(name) > 2 && name[0] == '{' && name[len(name)-1] == '}'; tagged {
			name = name[1 : len(name)-1]
		}
		if s >= 0 && slices.Contains(k.stream(spelled, severity(s)).Keys(), key) || key == k.Marker(name, tagged, last) {
			return name, tagged, true
		}
	}
	return "", false, false
}
