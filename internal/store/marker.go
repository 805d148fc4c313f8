package store

import (
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/rotate"
)

var errUnknowable = errors.New("a reply was lost too long ago to tell whether its batch was stored")

// A marker is the key that the next transaction sets, to the severities that it
// carries. Every attempt uses the same key until one is known to have committed,
// so only one can, and a writer that has lost a reply can read which did.
//
// The transaction after that removes the key, unless an attempt may still be on its way.
type marker struct {
	rotate.Marker
	writer string
	number uint64

	sent       []*Part   // by the attempts that have failed under this key
	unanswered time.Time // if one of them may have run, or yet may: the earliest that it can have
}

func newMarker() marker { return marker{writer: rand.Text()[:10]} }

// isFirst reports whether no transaction can have committed so far.
func (m *marker) isFirst() bool { return m.number == 0 && m.unanswered.IsZero() }

func (s *Store) nameMarker() {
	s.marker.Key = s.Keys.Marker(s.Name, s.isTagged(), s.marker.writer+strconv.FormatUint(s.marker.number, 36))
}

// nextMarker follows a transaction that has committed, or has been given up.
func (s *Store) nextMarker() {
	m := &s.marker
	if m.Spent = m.Key; !m.unanswered.IsZero() {
		m.Spent = ""
	}
	m.number, m.sent, m.unanswered = m.number+1, nil, time.Time{}
	s.nameMarker()
}

func markerValue(parts []*Part) string {
	digits := make([]byte, len(parts))
	for i, p := range parts {
		digits[i] = digit(p)
	}
	return string(digits)
}

func digit(p *Part) byte { return '0' + byte(p.Severity) }

// failed notes an attempt at parts that is not known to have committed.
func (m *marker) failed(parts []*Part, sentAt time.Time, mayRun bool) {
	if mayRun && m.unanswered.IsZero() {
		m.unanswered = sentAt
	}
	for _, p := range parts {
		if !slices.Contains(m.sent, p) {
			m.sent = append(m.sent, p)
		}
	}
}

// markerFound settles the parts that a failed attempt turns out to have stored.
func (s *Store) markerFound(value string) {
	for _, p := range s.marker.sent {
		p.Done, p.Foreign = strings.IndexByte(value, digit(p)) >= 0, s.streams[p.Severity].Foreign
	}
	s.nextMarker()
}

// markerMissing reports whether the parts of the failed attempts can be sent again.
func (s *Store) markerMissing() bool {
	switch m := &s.marker; {
	case m.unanswered.IsZero():
	case time.Since(m.unanswered) < rotate.MarkerLife:
		m.unanswered = time.Now()
	default:
		for _, p := range m.sent {
			p.Done, p.Lost = true, errUnknowable
		}
		s.nextMarker()
		return false
	}
	return true
}

// Abandon forgets the parts that are not Done. They may be reused.
func (s *Store) Abandon() {
	if s.marker.sent = nil; !s.marker.unanswered.IsZero() {
		s.nextMarker()
	}
}
