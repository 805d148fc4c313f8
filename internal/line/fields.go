package line

import (
	"log/slog"
	"strconv"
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

// roleOf returns what key usually holds. Of several keys with one role, the first
// of the highest rank supplies it, and the others are attributes.
func roleOf(key string) (_ role, rank int) {
	if key == journalPriority {
		return levelRole, 1
	}
	var buf nameBuffer
	switch string(buf.lower(key)) {
	case "time":
		return timeRole, 2
	case "ts", "timestamp", "@timestamp", "@t", "datetime", "asctime", "__realtime_timestamp":
		return timeRole, 1
	case "level":
		return levelRole, 3
	case "severity", "lvl", "loglevel", "log_level", "log.level", "levelname", "level_name", "severity_text", "severitytext", "@l", "@level":
		return levelRole, 2
	case "msg":
		return messageRole, 3
	case "message":
		return messageRole, 2
	case "@m", "@mt", "@message", "short_message", "event", "log":
		return messageRole, 1
	}
	return noRole, 0
}

// IsField reports whether key is a name for the time, the level or the message.
func IsField(key string) bool {
	role, _ := roleOf(key)
	return role != noRole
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
	for i, m := range members {
		role, rank := roleOf(m.Key)
		if rank <= ranks[role] {
			continue
		}
		position := i + 1
		switch role {
		case timeRole:
			t, ok := ParseTime(m.Value)
			if !ok {
				continue
			}
			f.Time = t
		case levelRole:
			level, ok := ParseLevel(m.Value)
			if !ok {
				// What a number means is a guess, so it yields to any name and stays as an attribute.
				if level, ok = levelOfNumber(m); !ok || ranks[role] > 0 {
					continue
				}
				rank, position = 1, 0
			}
			f.Level = level
		case messageRole:
			if m.IsLiteral && m.Value == "null" {
				continue
			}
			f.Message = m.Value
		}
		ranks[role], used[role] = rank, position
	}

	rest := members[:0]
	for i, m := range members {
		if at := i + 1; at != used[timeRole] && at != used[levelRole] && at != used[messageRole] {
			rest = append(rest, m)
		}
	}
	return rest
}

func levelOfNumber(m Member) (slog.Level, bool) {
	n, err := strconv.Atoi(m.Value)
	if err != nil {
		return 0, false
	}
	if m.Key == journalPriority {
		return SyslogLevel(uint8(n)), 0 <= n && n <= 7
	}
	return numberedLevel(n)
}
