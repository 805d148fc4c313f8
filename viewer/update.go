package viewer

import (
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"hash/maphash"
	"io"
	"regexp"
	"slices"
)

// All that changes on a page is in named lists of rows. A row is the HTML of one
// element with an ID. The script asks once a second, and is sent the rows it lacks.
type lists map[string][]string

// An ID is 16 hexadecimal digits.
var areIDs = regexp.MustCompile(`^[0-9a-f]{16}(,[0-9a-f]{16})*$`).MatchString

// idOf returns the ID that stands for parts, in every snapshot and every process.
func idOf(parts ...string) string {
	h := fnv.New64a()
	for _, part := range parts {
		io.WriteString(h, part)
		h.Write([]byte{0})
	}
	return fmt.Sprintf("%016x", h.Sum64())
}

func newID() string { return idOf(rand.Text()) }

// An update turns the version Base of a page's lists into Version.
type update struct {
	Version    string             `json:"version"`
	Base       string             `json:"base,omitempty"` // empty if the browser has none that the server remembers
	SnapshotID int64              `json:"at,omitempty"`   // zero if there is none to show
	Title      string             `json:"title"`
	Lists      map[string][]piece `json:"lists"` // those left out stay as they are
}

// A piece of a list is one new row or, without one, the base's rows from Start up to End.
type piece struct {
	Row   string `json:"row,omitempty"`
	Start int    `json:"start,omitempty"`
	End   int    `json:"end,omitempty"`
}

// sent is the version of the lists that a browser was sent last.
type sent struct {
	version string
	kept    string              // the parameters that its links keep
	hashes  map[string][]uint64 // of each list's rows
}

var seed = maphash.MakeSeed()

// update returns what the browser that asks q lacks of next, and remembers it as sent.
func (s *sent) update(next lists, q query) update {
	// Behind a load balancer, each server has sent another of the browser's versions.
	if kept := q.link(""); !slices.Contains(q.have, s.version) || kept != s.kept {
		*s = sent{kept: kept, hashes: make(map[string][]uint64)}
	}
	u := update{Version: newID(), Base: s.version, Lists: make(map[string][]piece)}
	s.version = u.Version
	for name, rows := range next {
		hashes := make([]uint64, len(rows))
		for i, row := range rows {
			hashes[i] = maphash.String(seed, row)
		}
		if base, ok := s.hashes[name]; !ok || !slices.Equal(base, hashes) {
			u.Lists[name] = pieces(base, hashes, func(i int) string { return q.completeLinks(rows[i]) })
			s.hashes[name] = hashes
		}
	}
	return u
}

// pieces describes the list whose rows have the hashes next. Rows that base has are named, not sent.
func pieces(base, next []uint64, row func(int) string) []piece {
	index := make(map[uint64]int, len(base))
	for i, hash := range base {
		index[hash] = i
	}
	list := []piece{}
	for i, hash := range next {
		at, ok := index[hash]
		switch last := len(list) - 1; {
		case !ok:
			list = append(list, piece{Row: row(i)})
		case last >= 0 && list[last].Row == "" && list[last].End == at:
			list[last].End++
		default:
			list = append(list, piece{Start: at, End: at + 1})
		}
	}
	return list
}
