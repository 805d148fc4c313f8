package line

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/redislog/redislog/internal/schema"
)

const (
	markerKey = `"truncated":`
	builtIns  = 4   // time, level, source and message, under whatever names
	shortSize = 128 // a member up to this size is kept whole or not at all
	stubSize  = 64  // the least that is worth keeping of a long value
	keySize   = 100 // a longer key is cut
	firstLong = 3   // so many long values keep a stub however many short ones compete

	// Past these bounds an object counts as one long value.
	maxCutDepth = 128
	maxMembers  = 1 << 15
)

// Cut returns line, an object as slog.JSONHandler writes it, if it is at most
// limit bytes long. Otherwise it returns a new object within the limit, whose
// last member is "truncated", the length of the line before it was first cut.
//
// Room goes first to the built-in members, then to the short attributes,
// outermost and smallest first. The long values share the rest, and lose their middle to "…".
// Members keep their order. The limit must be at least 100.
func Cut(line []byte, limit int) []byte {
	if len(line) <= limit {
		return line
	}
	text, length := stripMarker(unsafe.String(&line[0], len(line))) // a copy would take longer than the cut
	marker := markerKey + strconv.Itoa(length) + "}"

	c := cutter{limit: limit, free: limit - len("{") - len(marker)}
	members, _ := c.parseObject(text, nil, 0)
	c.allot(members)
	return append(c.appendMembers(append(make([]byte, 0, limit), '{'), members), marker...)
}

// CutFrom returns the length that a stored line had before it was cut, or zero if it is whole.
func CutFrom(line string) int {
	if _, length := stripMarker(line); length > len(line) {
		return length
	}
	return 0
}

// stripMarker returns line up to the marker of an earlier cut, and its original length.
func stripMarker(line string) (string, int) {
	open, isObject := strings.CutSuffix(line, "}")
	rest := strings.TrimRight(open, "0123456789")
	length, err := strconv.Atoi(open[len(rest):])
	// A length that the line cannot have had is the user's own attribute.
	if rest, ok := strings.CutSuffix(rest, ","+markerKey); isObject && ok && err == nil && length > len(line) {
		return rest, length
	}
	return line, len(line)
}

// A member is a key and a value as they are written. A group also has members of its own.
type member struct {
	key, value string
	members    []*member
	parent     *member
	depth      int
	kept       bool
	room       int // bytes granted to value
}

func (m *member) size() int    { return len(m.key) + len(m.value) }
func (m *member) missing() int { return len(m.value) - m.room }

// A cutter shares out the bytes of one line.
type cutter struct {
	limit, free int
	parsed      int
	short, long []*member // every member that is not a group
}

// parseObject returns the members of the object that s starts with, and what follows
// it. It returns none for a nested object that is best taken as one value: a tiny
// one, or one with more members than could ever fit.
func (c *cutter) parseObject(s string, parent *member, depth int) (members []*member, rest string) {
	for rest = s; rest != "" && rest[0] != '}'; {
		key, value, ok := cutKey(rest[1:])
		if !ok || parent != nil && len(members) > c.limit {
			return nil, rest[1+valueEnd(rest[1:], 1):]
		}
		m := &member{key: key, parent: parent, depth: depth}
		members = append(members, m)
		c.parsed++
		if byteAt(value, 0) == '{' && depth < maxCutDepth && c.parsed < maxMembers {
			m.members, rest = c.parseObject(value, m, depth+1)
			m.value = value[:len(value)-len(rest)]
		} else {
			m.value, rest = cutValue(value)
		}
		// After its complaint about a year past 9999, slog writes a second string.
		rest = rest[valueEnd(rest, 0):]
	}
	if parent != nil && len(s)-len(rest) < stubSize {
		members = nil
	}
	return members, strings.TrimPrefix(rest, "}")
}

// classify sorts the values under members into short and long.
// What is left of a long value after an earlier cut is still long.
func (c *cutter) classify(members []*member) {
	for _, m := range members {
		switch {
		case m.members != nil:
			c.classify(m.members)
		case m.size() <= shortSize && !strings.Contains(m.value, schema.Ellipsis):
			c.short = append(c.short, m)
		default:
			c.long = append(c.long, m)
		}
	}
}

// allot decides which members are kept, and with how much of their values.
func (c *cutter) allot(members []*member) {
	c.classify(members)
	slices.SortStableFunc(c.short, func(a, b *member) int { return cmp.Or(a.depth-b.depth, a.size()-b.size()) })
	slices.SortStableFunc(c.long, func(a, b *member) int { return a.depth - b.depth })

	c.keep(members[:min(builtIns, len(members))], c.limit/8)
	c.keep(c.long[:min(firstLong, len(c.long))], stubSize)
	c.keep(c.short, shortSize)
	c.keep(c.long, stubSize)

	// Equal shares, where what one value does not need passes to the longer ones.
	long := slices.DeleteFunc(c.long, func(m *member) bool { return !m.kept })
	slices.SortStableFunc(long, func(a, b *member) int { return a.missing() - b.missing() })
	for i, m := range long {
		share := min(m.missing(), c.free/(len(long)-i))
		m.room += share
		c.free -= share
	}
}

// keep grants up to room bytes of value to each new member that still fits,
// along with its key and the groups around it.
func (c *cutter) keep(members []*member, room int) {
	for _, m := range members {
		if m.kept || m.members != nil {
			continue
		}
		granted := min(room, len(m.value))
		cost := granted
		for p := m; p != nil && !p.kept; p = p.parent {
			cost += min(len(p.key), keySize) + len(":,")
			if p != m {
				cost += len("{}") - len(",") // a group's last member has no comma
			}
		}
		if cost > c.free {
			continue
		}
		c.free -= cost
		m.room = granted
		for p := m; p != nil; p = p.parent {
			p.kept = true
		}
	}
}

// appendMembers appends the members that were kept, each followed by a comma.
func (c *cutter) appendMembers(dst []byte, members []*member) []byte {
	for _, m := range members {
		if !m.kept {
			continue
		}
		dst = append(appendValue(dst, m.key, keySize), ':')
		if m.members == nil {
			dst = appendValue(dst, m.value, m.room)
		} else {
			dst = c.appendMembers(append(dst, '{'), m.members)
			dst[len(dst)-1] = '}'
		}
		dst = append(dst, ',')
	}
	return dst
}
