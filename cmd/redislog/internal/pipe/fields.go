package pipe

import (
	"log/slog"
	"math"
	"strconv"
	"strings"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
)

// maxAttrs is more attributes than a stored line has room for, so a line that
// loses some here is still marked as cut.
const maxAttrs = schema.MaxLineBytes / 4

// fill sets r from text, if that is a JSON object.
func (p *parser) fill(r *slog.Record, text string) bool {
	p.members, p.attrs = p.members[:0], p.attrs[:0]
	defer func() { clear(p.members); clear(p.attrs) }()
	if !line.EachMember(text, func(m line.Member) {
		if n := len(p.members); n < maxAttrs || n < 2*maxAttrs && line.IsField(m.Key) {
			p.members = append(p.members, m)
		}
	}) {
		return false
	}
	fields := line.Fields{Level: r.Level}
	for _, m := range fields.Take(p.members) {
		p.attrs = append(p.attrs, attrOf(m))
	}
	r.Time, r.Level, r.Message = fields.Time, fields.Level, fields.Message
	r.AddAttrs(p.attrs...)
	return true
}

// attrOf returns m as an attribute that slog writes with the same value, digit for
// digit. It prefers slog's own kinds, which the handler need not format until it
// knows that the line will be kept.
func attrOf(m line.Member) slog.Attr {
	key := m.Key
	if key == slog.TimeKey || key == slog.LevelKey || key == slog.MessageKey {
		key = "orig_" + key // a JSON parser would let it replace the record's own
	}
	if !m.IsLiteral {
		return slog.String(key, m.Value)
	}
	switch m.Value[0] {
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
