package store

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/rotate"
)

// Every transaction sets the writer's marker to the number of each severity's
// last batch, under a WATCH of that marker. So of all the attempts at a batch
// only one can commit, even one that arrives after its retry, and a writer
// that has lost a reply can read whether it did.

const markerLife = time.Hour

var errUnknowable = errors.New("a reply was lost too long ago to tell whether its batch was stored")

// queueMarker marks parts as committed, should tx be.
func (s *Store) queueMarker(tx *rotate.Tx, parts []*Part) {
	value := make([]byte, 0, 64)
	for severity := range s.streams {
		number := s.streams[severity].committed
		for _, p := range parts {
			if p.Severity == severity {
				number++
			}
		}
		value = append(strconv.AppendUint(value, number, 10), ' ')
	}
	tx.Add("set", s.markerKey, value[:len(value)-1], "ex", int(markerLife.Seconds()))
}

// A doubt is a part whose attempt got no reply.
type doubt struct {
	part  *Part
	since time.Time // the earliest that it can have committed
}

// resolve settles doubts from the marker's value.
func (s *Store) resolve(marker string) {
	if marker == "" && !s.lastCommit.IsZero() {
		s.index.due = time.Time{} // Redis may have been emptied
	}
	for severity := range s.streams {
		d := &s.streams[severity].doubt
		if d.part == nil {
			continue
		}
		numbers := strings.Fields(marker)
		switch next := strconv.FormatUint(s.streams[severity].committed+1, 10); {
		case severity < len(numbers) && numbers[severity] == next:
			s.Finish(d.part)
		case marker == "" && time.Since(d.since) >= markerLife:
			d.part.Lost = errUnknowable
			s.Finish(d.part)
		default:
			d.since = time.Now() // it has not run so far, but it may be on its way
		}
	}
}

// Finish marks p as Done, and retires its number whether or not it was stored.
func (s *Store) Finish(p *Part) {
	stream := &s.streams[p.Severity]
	p.Done, stream.doubt = true, doubt{}
	stream.committed++
}
