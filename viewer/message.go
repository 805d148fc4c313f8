package viewer

import (
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/redislog/redislog"
)

// surge is how many times the pace of the hour before makes a message stand out.
const surge = 2

// A message is a row of the ranking.
type message struct {
	redislog.Message
	row
	Stale bool // its count is not of this hour or the one before
}

func newMessages(ranking redislog.Ranking) []*message {
	var messages []*message
	add := func(ranked []redislog.Message, stale bool) {
		for _, m := range ranked {
			key := []string{m.Name, m.Severity, m.Text}
			if stale {
				key = append(key, stamp(m.Hour))
			}
			r := newRow(digest(key...), m.Name, m.Severity)
			r.searchable = sync.OnceValue(func() string { return strings.ToLower(m.Text) })
			messages = append(messages, &message{m, r, stale})
		}
	}
	add(ranking.Messages, false)
	add(ranking.Stale, true)
	return messages
}

// Surging reports whether m comes much more often than in the hour before.
func (m *message) Surging() bool { return m.HasRate && m.Rate >= surge }

// Pace returns the rate as a short factor.
func (m *message) Pace() string {
	if m.Rate >= 10 {
		return "×" + count(int64(m.Rate+0.5), false)
	}
	return fmt.Sprintf("×%.1f", m.Rate)
}

// HTML returns what the message opens to.
func (m *message) HTML() (template.HTML, error) { return m.render("message", m) }
