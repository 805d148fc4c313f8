package redislog

import (
	"context"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/schema"
)

// A Ranking is the most common messages.
type Ranking struct {
	Now  time.Time // by Redis's clock, or the local one where an ACL denies TIME
	Hour time.Time // the start of the hour that holds Now
	// Since is when the counts begin, if the query has a Since. That is rounded down
	// to the minute within the hour before Hour, and further back to the hour.
	Since time.Time
	// Messages are those of Hour and the hour before, or of the time since Since, in
	// the order of [Message.Compare]. One that has not come again in Hour has a
	// Count of zero.
	Messages []Message
	// Stale are the last counts of severities that have been quiet for longer,
	// latest hour first, and counts whose hour is missing or implausible. There
	// are none with Since.
	Stale []Message
	// More and MoreStale are how many of each the limit left out.
	More, MoreStale int
	// Activity has each selected name and severity that has lines or counts, in
	// that order. Limit, Match and Fold do not affect it.
	Activity []Activity
}

// An Activity is how much was logged under one name and severity.
type Activity struct {
	Name     string
	Severity string
	// Records is how many handlers have stored. It only grows, unless the keys expire or are lost.
	Records     int64
	NewMessages int     // how many patterns are [Message.New]
	Minutes     []int64 // as [Message.Minutes], but never nil
	Hours       []int64 // the 48 hours before Ranking.Hour and that one, oldest first
}

// A Message is how often, when and why one message was logged under one name and
// severity. The book's code and the first release of the handler keep only counts,
// so their records have no minutes, times, trend or causes.
type Message struct {
	Name     string
	Severity string
	Text     string // the Pattern, if Variants is more than one
	Pattern  string // Text with its variable parts as <*>, judging by the messages beside it

	Variants int       // how many messages were folded into this one; 1 if none
	Folded   []Message // the 20 most common of them, if there are several

	Hour  time.Time // the start of the hour that Count is for; zero if unknown
	Count int64     // with Query.Since, the sum from Ranking.Since to now
	// LowerBound reports that more may have been logged than Count: there were too
	// many distinct messages to keep, or Redis has evicted a key.
	LowerBound bool
	Hours      []HourCount // with Query.Since, the hours in which it came, oldest first

	Previous           int64 // the count in the hour just before Hour; zero with Query.Since
	PreviousLowerBound bool
	// HasPrevious reports whether the name is known to have logged before Hour.
	// If not, a Previous of zero says nothing about the message.
	HasPrevious bool

	// Minutes are the counts of the last 60 minutes, oldest first, ending with the
	// one that holds Ranking.Now. It is nil if they are unknown. For a folded message
	// that had too many variants to keep they are estimates, as are Pace and Rate.
	Minutes []int64
	// FirstSeen, within the retention, and LastSeen are to the minute, and zero if unknown.
	FirstSeen, LastSeen time.Time
	// Pace is the records a minute over the last ten minutes, or over Hour if its
	// minutes are unknown. It is zero once the message has stopped.
	Pace float64

	Trend      Trend     // empty when there is too little to judge
	TrendSince time.Time // zero unless Trend is new, rising, falling or stopped
	// New reports that Trend is new and that this is news: the Pattern is new too, and
	// the name was already logging. Where minutes are unknown, it reports that the
	// message is in none of the earlier counts of a name that has some.
	New bool
	// Rate is the pace since TrendSince over the pace before: 3 is three times as
	// frequent, 1 is steady and 0 is stopped. Where minutes are unknown, it is Count
	// over what the pace of the hour before would have given by now.
	Rate float64
	// HasRate is false when there is too little to compare.
	HasRate bool

	// Causes are those of a message at Warn or above, most common first. With the two
	// remainders they add up to the whole hours that Count and Previous cover.
	Causes        []Cause
	OtherCauses   int64 // records whose causes were too rare to keep
	UnknownCauses int64 // records from writers that keep no causes, or from before the two newest hours

	// Example is a line with this message, and with its most common cause, if the
	// query asked and one is kept.
	Example *Line
}

// An HourCount is how often a message was logged in the hour that starts at Hour.
type HourCount struct {
	Hour  time.Time
	Count int64
}

// A Cause is the error that some of a message's records had.
type Cause struct {
	Text    string // with its variable parts as <*>; empty for records that had none
	Count   int64
	Origins []Origin // most common first
	Example *Line    // if the query asked and one is kept
}

// An Origin is how many of a cause's records came from one replica.
type Origin struct {
	Name  string
	Count int64
}

// A Trend compares the latest minutes of a message with the earlier ones, of this
// hour and the one before, in which its name was logging.
type Trend string

// The trends. A change is by half or more, beyond chance, and within the last hour.
// A pace that the message had for most of the time, or keeps returning to, is no change.
const (
	TrendNew     Trend = read.TrendNew // first seen in the last hour, and still coming
	TrendRising  Trend = read.TrendRising
	TrendSteady  Trend = read.TrendSteady
	TrendFalling Trend = read.TrendFalling
	TrendStopped Trend = read.TrendStopped // silent for longer than its pace and its pauses explain
)

// Compare is negative if m ranks above other. Messages rank by Pace, so that what
// is happening now comes first, and then by Count and Previous together. With
// Query.Since they rank by Count.
func (m Message) Compare(other Message) int { return m.rank().Compare(other.rank()) }

func (m Message) rank() *read.Rank {
	return &read.Rank{
		Hour: m.Hour, Pace: m.Pace, Total: m.Count + m.Previous, Summed: m.Hours != nil, Name: m.Name, Text: m.Text,
		Severity: slices.IndexFunc(severities[:], func(s Severity) bool { return s.Name == m.Severity }),
	}
}

// Common ranks the messages that q selects, and says of each when and why it came.
func (r *Reader) Common(ctx context.Context, q Query) (Ranking, error) {
	ranked, err := r.inner.Common(ctx, q.inner(defaultQueryLimit))
	if err != nil {
		return Ranking{}, err
	}
	return Ranking{
		Now: ranked.Now, Hour: schema.HourOf(ranked.Now).Start(), Since: ranked.Since,
		Messages: convert(ranked.Live, q.messageOf), More: ranked.More,
		Stale: convert(ranked.Stale, q.messageOf), MoreStale: ranked.MoreStale,
		Activity: convert(ranked.Activity, func(a read.Activity) Activity {
			return Activity{a.Name, severities[a.Severity].Name, a.Records, a.NewMessages, a.Minutes, a.Hours}
		}),
	}, nil
}

func (q Query) messageOf(row *read.Row) Message {
	example := func(raw string) *Line {
		if raw == "" || !q.Examples {
			return nil
		}
		return new(lineOf(read.Entry{Stream: &read.Stream{Name: row.Name, Severity: row.Severity}, Raw: raw}))
	}
	return Message{
		Name: row.Name, Severity: severities[row.Severity].Name, Text: row.Text, Pattern: row.Pattern,
		Variants: row.Variants, Folded: convert(row.Folded, q.messageOf),
		Hour: row.Hour, Count: row.Count, LowerBound: row.LowerBound,
		Hours:    convert(row.Hours, func(h read.HourCount) HourCount { return HourCount(h) }),
		Previous: row.Previous, PreviousLowerBound: row.PreviousLowerBound, HasPrevious: row.HasPrevious,
		Minutes: row.Minutes, FirstSeen: row.FirstSeen, LastSeen: row.LastSeen, Pace: row.Pace,
		Trend: Trend(row.Trend), TrendSince: row.TrendSince, New: row.New, Rate: row.Rate, HasRate: row.HasRate,
		Causes: convert(row.Causes, func(c read.Cause) Cause {
			return Cause{c.Text, c.Count, convert(c.Origins, func(o read.Origin) Origin { return Origin(o) }), example(c.Example)}
		}),
		OtherCauses: row.OtherCauses, UnknownCauses: row.UnknownCauses,
		Example: example(row.Example),
	}
}

// convert returns f of each element, or nil if there are none.
func convert[From, To any](from []From, f func(From) To) []To {
	to := slices.Grow([]To(nil), len(from))
	for _, element := range from {
		to = append(to, f(element))
	}
	return to
}
