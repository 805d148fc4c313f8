package batch

import "github.com/redislog/redislog/internal/line"

// A ring is a queue of the newest lines. Its slots are added as they are needed.
type ring struct {
	slots        []slot
	limit        int
	oldest, size int
	bytes        int
}

type slot struct {
	line.Line
	buffered bool
}

// push adds a copy of l, superseding the oldest line if the ring is full.
func (q *ring) push(l *line.Line, buffered bool) {
	if q.size == q.limit {
		q.pop()
	}
	if q.oldest+q.size == len(q.slots) && len(q.slots) < q.limit {
		q.slots = append(q.slots, slot{})
	}
	s := q.at(q.size)
	s.Set(l)
	s.buffered = buffered
	q.size++
	q.bytes += l.Size()
}

// pop removes the oldest line, and returns the slot that held it.
func (q *ring) pop() *slot {
	s := q.at(0)
	if q.oldest++; q.oldest == q.limit {
		q.oldest = 0
	}
	q.size--
	q.bytes -= s.Size()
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
	for q.size > 0 {
		q.pop().Clear(spareBytes)
	}
	q.oldest = 0
}
