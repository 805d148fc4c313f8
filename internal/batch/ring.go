package batch

import (
	"log/slog"

	"github.com/redislog/redislog/internal/line"
)

// A ring is a queue of the newest lines. Its slots are added as they are needed.
type ring struct {
	slots        []slot
	limit        int
	oldest, size int
	textBytes    int
}

type slot struct {
	line.Line
	held bool
}

// push adds r's line, superseding the oldest if the ring is full.
func (q *ring) push(r *Record, late *slog.Record, held bool) {
	if q.size == q.limit {
		q.pop()
	}
	if len(q.slots) < q.limit {
		q.slots = append(q.slots, slot{})
	}
	s := q.at(q.size)
	r.copyTo(&s.Line, late)
	s.held = held
	q.size++
	q.textBytes += len(r.Text)
}

// pop removes the oldest line, and returns the slot that held it.
func (q *ring) pop() *slot {
	s := q.at(0)
	if q.oldest++; q.oldest == q.limit {
		q.oldest = 0
	}
	q.size--
	q.textBytes -= len(s.Text)
	return s
}

// at returns the slot of the nth oldest line.
func (q *ring) at(n int) *slot {
	i := q.oldest + n
	if i >= q.limit {
		i -= q.limit
	}
	return &q.slots[i]
}

func (q *ring) reset() {
	clear(q.slots)
	*q = ring{slots: q.slots[:0], limit: q.limit}
}
