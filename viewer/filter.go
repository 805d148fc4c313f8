package viewer

import (
	"slices"

	"github.com/redislog/redislog/internal/show"
)

// A filter selects what a page shows. The zero filter selects everything.
type filter struct {
	Name  string
	Level show.Severity // and those above
	Text  string
}

// A subject is a line or a message, as filters see it.
type subject struct {
	service  string
	severity show.Severity
	texts    func() []*show.Row // it matches if any of them does
}

// matcher returns a function that reports whether f selects a subject.
func (f filter) matcher() func(*subject) bool {
	text, err := show.ParseFilter(f.Text)
	holds := text.MatchRow
	if err != nil { // a phrase is still being typed, or the quote is a part of what was copied
		closed, err := show.ParseFilter(f.Text + `"`)
		copied := show.Phrase(f.Text)
		holds = func(r *show.Row) bool { return copied.MatchRow(r) || err == nil && closed.MatchRow(r) }
	}
	return func(s *subject) bool {
		return s.severity >= f.Level && (f.Name == "" || f.Name == s.service) && (f.Text == "" || slices.ContainsFunc(s.texts(), holds))
	}
}
