package redislog

import (
	"context"
	"iter"

	"github.com/redislog/redislog/internal/read"
)

// Follow yields the last q.Limit lines since q.Since (none if Limit is zero),
// and then each new line, until ctx ends or the loop does. No line comes twice
// and identical lines all come. When a writer outruns its list between two
// polls, the next line says how many were [Line.Skipped]. The book's writer
// does not count its lines, so beside it all this is best effort.
//
// If that next line fails q.Match, a Line with no Raw comes in its place, to give
// Name, Severity and Skipped: the lines that were missed might have matched.
//
// Follow polls five times a second, and looks for new names and severities once
// a second. The lines of one poll are in time order.
//
// It yields each error with a zero Line. If the loop goes on, so does Follow: it
// tries again every second and resumes where it was. After [ErrUnknownName],
// which it yields once, it waits for that name. The end of ctx is not an error.
func (r *Reader) Follow(ctx context.Context, q Query) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		r.inner.Follow(ctx, q.inner(0), func(e read.Entry, err error) bool {
			if err != nil {
				return yield(Line{}, err)
			}
			return yield(lineOf(e), nil)
		})
	}
}
