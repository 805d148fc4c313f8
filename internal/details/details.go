// Package details is what is kept beside the counts to say why, where and since
// when: counts by minute, by cause and origin, and for earlier hours. It does no I/O.
//
// The details of one name and severity are one Redis list whose elements add up.
// A write appends one that describes its own records, so it needs to read
// nothing. Now and then one writer replaces the elements with their pruned sum.
// A reader gives the whole list to [Sum].
//
// Details are labelled with their own hours and minutes, so they take no part in
// rotation. They never overstate, and they lack what other programs have counted.
package details

import (
	"time"
	"unicode/utf8"

	"github.com/redislog/redislog/internal/schema"
)

// HistoryHours is how many hours before the current one are kept, unless the retention is shorter.
const HistoryHours = 48

// Limits of the texts that are kept.
const (
	MaxCauseBytes = 240
	maxTextBytes  = 200
)

// A Minute is a number of whole minutes since the Unix epoch.
type Minute int64

// MinuteOf returns the minute that holds t. Times before the epoch fall in its first minute.
func MinuteOf(t time.Time) Minute { return Minute(max(t.Unix(), 0) / 60) }

// Hour returns the hour that holds m.
func (m Minute) Hour() schema.Hour { return schema.Hour(m / 60) }

// Start returns the first instant of m, in UTC.
func (m Minute) Start() time.Time { return time.Unix(int64(m)*60, 0).UTC() }

// Minutes counts records by their minute of an hour.
type Minutes [60]uint32

// A Summary is the sum of a list's elements. Messages go by their [schema.ID].
type Summary struct {
	// Hours are the hours that had records, newest first. The first two have
	// minutes and causes. Pruning leaves the others their 20 most common messages.
	Hours []*Hour
	// Seen holds the 1,000 messages seen last, or more until the next pruning.
	Seen map[int64]Span
	// Forgotten is the latest minute in which a message that has left Seen came, or
	// zero. A message first seen after it may have come before.
	Forgotten Minute
	// Texts has at least the messages that are among the 20 most common of an hour.
	// A long one is cut, and ends in "…". The empty message is not here.
	Texts map[int64]string
	// Retention is that of the latest writer, in whole hours.
	Retention time.Duration

	examples map[int64]string // by CauseID
}

// A Span is when a message was first and last logged. A silence longer than the retention starts a new one.
type Span struct{ First, Last Minute }

// An Hour is the details of one UTC hour. What Total and Minutes have beyond the
// sum of Messages, and a message beyond the sum of its Causes, was pruned.
type Hour struct {
	Hour     schema.Hour
	Total    uint64
	Minutes  Minutes // of all messages
	Messages map[int64]*Message
	Causes   map[Cause]*schema.Score // only at Warn and above, where every record has one

	// The most that a message, or a cause, that is not here can have been logged.
	Floor, CauseFloor uint64
}

// A Message is how often one message came in one hour.
type Message struct {
	schema.Score
	Minutes *Minutes // nil, or short of Count, once they have been pruned
}

// A Cause is a combination that is counted.
type Cause struct {
	Message int64
	Text    string // masked; empty for records that had none
	Origin  string
}

// CauseID identifies a message and a cause together, whatever the origin.
func CauseID(message int64, cause string) int64 { return (message*31 + schema.ID(cause)) & idMask }

// Example returns the latest line kept for a message and cause, or "".
func (s *Summary) Example(message int64, cause string) string {
	return s.examples[CauseID(message, cause)]
}

// CutCause shortens cause, in place, to MaxCauseBytes. It keeps more of the end
// than of the start, since that is where a wrapped error has its root.
func CutCause(cause []byte) []byte {
	if len(cause) <= MaxCauseBytes {
		return cause
	}
	const head = MaxCauseBytes / 3
	end := schema.RuneStart(cause, len(cause)-(MaxCauseBytes-head-len(schema.Ellipsis)-utf8.UTFMax))
	return append(append(cause[:schema.RuneStart(cause, head)], schema.Ellipsis...), cause[end:]...)
}

func cutText(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return text[:schema.RuneStart(text, maxTextBytes-len(schema.Ellipsis))] + schema.Ellipsis
}
