package line

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A role is the field of a record that a member can supply.
type role int

const (
	noRole role = iota
	timeRole
	levelRole
	messageRole
	roles
)

// journalPriority is journald's key. In lower case it is more likely an application's own.
const journalPriority = "PRIORITY"

// Ranks of the keys for one role. The first key of the highest rank supplies it,
// and the others are attributes.
const (
	numberRank = 1 + iota // loggers disagree on numbers, so any name of a level wins
	rareRank
	commonRank
	slogRank
	reservedRank // a format keeps these for itself, and leaves "level" and "message" to the application
)

// roleOf returns what key usually holds.
func roleOf(key string) (_ role, rank int) {
	var buf nameBuffer
	switch string(buf.lower(key)) {
	case "@t":
		return timeRole, reservedRank
	case "time":
		return timeRole, slogRank
	case "ts", "timestamp", "@timestamp", "datetime", "asctime", "__realtime_timestamp":
		return timeRole, commonRank
	case "t", "date", "timemillis", "timeunixnano", "time_local", "time_iso8601":
		return timeRole, rareRank
	case "@l", "@level":
		return levelRole, reservedRank
	case "level":
		return levelRole, slogRank
	case "severity", "lvl", "loglevel", "log_level", "levelname", "level_name", "severity_text", "severitytext":
		return levelRole, commonRank
	case "severitynumber", "severity_number", "error_severity", "levelno", "l", "s", "at":
		return levelRole, rareRank
	case "priority":
		if key == journalPriority {
			return levelRole, rareRank
		}
	case "@m", "@mt", "@message", "short_message":
		return messageRole, reservedRank
	case "msg":
		return messageRole, slogRank
	case "message":
		return messageRole, commonRank
	case "event", "log", "body", "textpayload", "messagetemplate", "renderedmessage", "desc", "m":
		return messageRole, rareRank
	}
	// A field may be inside a container, as in "log.level", or be an object, as in "level.name".
	if outer, inner, nested := strings.Cut(key, "."); nested {
		if IsContainer(outer) {
			role, rank := roleOf(inner)
			return role, min(rank, commonRank)
		}
		switch string(buf.lower(inner)) {
		case "name", "value", "stringvalue", "$date", "repr":
			role, rank := roleOf(outer)
			return role, min(rank, rareRank)
		}
	}
	return noRole, 0
}

// IsContainer reports whether key is a name for an object that holds a record's fields.
func IsContainer(key string) bool {
	return key == "fields" || key == "@fields" || key == "log" || key == "record" || key == "jsonPayload" || key == "logEvent"
}

// IsField reports whether m's key is a name for the time, the level or the message.
func (m Member) IsField() bool {
	role, _ := roleOf(m.Key)
	return role != noRole
}

// IsMessage reports whether m's key is a name for the message.
func (m Member) IsMessage() bool {
	role, _ := roleOf(m.Key)
	return role == messageRole
}

// A nameBuffer has room for the longest name of a field or a level.
type nameBuffer [24]byte

// lower returns name in lower case without allocating, or nothing if it is too long.
func (b *nameBuffer) lower(name string) []byte {
	if len(name) > len(b) {
		return nil
	}
	for i := range len(name) {
		if b[i] = name[i]; 'A' <= b[i] && b[i] <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return b[:len(name)]
}

// Fields are what every record has.
type Fields struct {
	Time    time.Time
	Level   slog.Level
	Message string
}

// Take sets the fields that members supply, and leaves the others as they are.
// It returns the members that remain as attributes, in the same array.
func (f *Fields) Take(members []Member) []Member {
	var ranks [roles]int
	var used [roles]int // the position, from 1, of the member that is used up
	var number int      // the position of a level's number
	for i, m := range members {
		role, rank := roleOf(m.Key)
		if role == levelRole && isDigit(byteAt(strings.TrimPrefix(m.Value, "-"), 0)) {
			rank, number = numberRank, i+1
		}
		if rank <= ranks[role] {
			continue
		}
		switch role {
		case timeRole:
			t, ok := ParseTime(m.Value)
			if !ok {
				continue
			}
			f.Time = t
		case levelRole:
			level, ok := levelOf(m, members)
			if !ok {
				continue
			}
			f.Level = level
		case messageRole:
			if m.IsLiteral && m.Value == "null" {
				continue
			}
			f.Message = m.Value
		}
		ranks[role], used[role] = rank, i+1
	}
	if number > 0 && (used[levelRole] == 0 || !repeats(members[number-1], members, f.Level)) {
		number = 0
	}

	rest := members[:0]
	for i, m := range members {
		if at := i + 1; at != used[timeRole] && at != used[levelRole] && at != used[messageRole] && at != number {
			rest = append(rest, m)
		}
	}
	return rest
}

// levelOf reads a level's name or number. The keys tell which scale a number is on.
func levelOf(m Member, members []Member) (slog.Level, bool) {
	has := func(key string) bool {
		return slices.ContainsFunc(members, func(m Member) bool { return strings.EqualFold(m.Key, key) })
	}
	if m.Key == "Level" && has("@t") { // an application's property, even where "@l" is left out
		return 0, false
	}
	if level, ok := ParseLevel(m.Value); ok {
		return level, true
	}
	if level, ok := LetterLevel(m.Value); ok {
		return level, true
	}
	if len(m.Value) > 3 {
		return 0, false
	}
	switch n, err := strconv.Atoi(m.Value); {
	case err != nil || len(m.Key) <= len("at"):
		return 0, false
	case m.Key == journalPriority || has("short_message"):
		return SyslogLevel(uint8(n)), 0 <= n && n <= 7
	case m.Key == "levelno":
		return numberedLevel(n + 10)
	case strings.HasSuffix(m.Key, "umber") || m.Key == "Severity" && has("SeverityText"):
		return slog.Level(n - 9), 1 <= n && n <= 24 // slog's levels are OpenTelemetry's, less 9
	default:
		return numberedLevel(n)
	}
}

// repeats reports whether the number in m says no more than level does. The round
// numbers are loggers' own, whatever the scale: an error is 40 in Python and 400 in Monolog.
func repeats(m Member, members []Member, level slog.Level) bool {
	same, ok := levelOf(m, members)
	return ok && same == level || len(m.Key) > len("at") && len(m.Value) > 1 && strings.HasSuffix(m.Value, "0")
}
