package pipe

import (
	"log/slog"
	"math"
	"strconv"
	"strings"

	"github.com/redislog/redislog/cmd/redislog/internal/levels"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// maxAttrs is more attributes than a stored line has room for, so a line that
// loses some here is still marked as cut.
const maxAttrs = schema.MaxLineBytes / 4

// A role is what a member of a JSON line can supply.
type role int

const (
	noRole role = iota
	timeRole
	levelRole
	messageRole
	roles
)

// roleOf returns what key usually holds. Of several keys with one role, that with
// the highest rank supplies it, and the others are attributes.
func roleOf(key string) (_ role, rank int) {
	switch strings.ToLower(key) {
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
	if key == journalPriority {
		return levelRole, 1
	}
	return noRole, 0
}

// journalPriority is journald's key. In lower case it is more likely an application's own.
const journalPriority = "PRIORITY"

// fill sets r from a valid JSON object.
func (p *parser) fill(r *slog.Record, object string) {
	var best [roles]struct {
		rank     int
		position int // from 1, of the member that is used up
	}
	p.members = p.members[:0]
	position := 0
	for m := range line.Members(object) {
		if position++; position <= maxAttrs {
			p.members = append(p.members, m)
		}
		role, rank := roleOf(m.Key)
		if rank <= best[role].rank {
			continue
		}
		text, used := m.Text(), position
		switch role {
		case timeRole:
			t, ok := parseTime(text)
			if !ok {
				continue
			}
			r.Time = t
		case levelRole:
			level, ok := levels.Parse(text)
			if !ok {
				// What a number means is a guess, so it yields to any name and stays as an attribute.
				if level, ok = levelOfNumber(m.Key, text); !ok || best[role].rank > 0 {
					continue
				}
				rank, used = 1, 0
			}
			r.Level = level
		case messageRole:
			if m.Value == "null" {
				continue
			}
			r.Message = text
		}
		best[role].rank, best[role].position = rank, used
	}

	p.attrs = p.attrs[:0]
	for i, m := range p.members {
		if at := i + 1; at != best[timeRole].position && at != best[levelRole].position && at != best[messageRole].position {
			p.attrs = append(p.attrs, attrOf(m))
		}
	}
	r.AddAttrs(p.attrs...)
	clear(p.members)
	clear(p.attrs)
}

func levelOfNumber(key, text string) (slog.Level, bool) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, false
	}
	if key == journalPriority {
		return levels.Syslog(uint8(n)), 0 <= n && n <= 7
	}
	return levels.Number(n)
}

// attrOf returns m as an attribute that slog writes with the same value, digit for
// digit. It prefers slog's own kinds, which the handler need not format until it
// knows that the line will be kept.
func attrOf(m line.Member) slog.Attr {
	key := m.Key
	if key == slog.TimeKey || key == slog.LevelKey || key == slog.MessageKey {
		key = "orig_" + key // a JSON parser would let it replace the record's own
	}
	switch m.Value[0] {
	case '"':
		return slog.String(key, m.Text())
	case 't', 'f':
		return slog.Bool(key, m.Value == "true")
	case '{', '[', 'n':
	default:
		if !strings.ContainsAny(m.Value, ".eE") {
			if n, err := strconv.ParseInt(m.Value, 10, 64); err == nil && m.Value != "-0" {
				return slog.Int64(key, n)
			}
		} else if f, _ := strconv.ParseFloat(m.Value, 64); math.Abs(f) >= 1e-6 && strconv.FormatFloat(f, 'f', -1, 64) == m.Value {
			return slog.Float64(key, f) // below that bound slog writes an exponent
		}
	}
	return slog.Any(key, line.Literal(m.Value))
}
