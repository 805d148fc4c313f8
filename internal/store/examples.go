package store

import (
	"math"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// exampleInterval is how often a message that keeps coming gets a newer example.
const exampleInterval = 10 * time.Second

// sentExamples is the messages whose example in Redis is recent enough. It
// keeps examples out of most transactions.
type sentExamples struct {
	ids     map[int64]bool
	hour    schema.Hour
	since   time.Time
	setSize int
}

// expire forgets everything if the examples may be old or gone.
func (s *sentExamples) expire(current *rotate.Target, now time.Time) {
	pruned := current.Size < s.setSize
	if current.Opened || current.Hour != s.hour || pruned || now.Sub(s.since) > exampleInterval || len(s.ids) > schema.MaxElements {
		*s = sentExamples{hour: current.Hour, since: now}
	}
}

func (s *sentExamples) remember(ids []int64, setSize int) {
	if s.ids == nil || setSize < s.setSize {
		s.ids = make(map[int64]bool)
	}
	s.setSize = setSize
	for _, id := range ids {
		s.ids[id] = true
	}
}

// queueExamples removes the examples of evicted messages, replaces those that
// are due, and returns the IDs of the latter.
func queueExamples(tx *rotate.Tx, s *stream, current *rotate.Target, c *counts) []int64 {
	key := s.Keys.Examples
	if len(c.evicted) > 0 {
		queueEvictions(tx, key, c.kept)
		s.examples.ids = nil
	}
	var ids []int64
	var add []any
	for _, e := range c.entries {
		id := schema.ID(e.Message)
		if s.examples.ids[id] || slices.Contains(ids, id) {
			continue
		}
		if example := e.Example(); example != "" {
			tx.Add("zremrangebyscore", key, id, id)
			ids, add = append(ids, id), append(add, id, example)
		}
	}
	if len(ids) > 0 {
		tx.Add(slices.Insert(add, 0, "zadd", any(key))...)
		tx.Trim(key)
		tx.ExpireAt(key, current.Deadline)
	}
	return ids
}

// queueEvictions removes every example but those of the kept messages, by
// clearing the gaps between their IDs. Removing only the evicted ones would
// leave those that racing writers have stranded.
func queueEvictions(tx *rotate.Tx, key string, kept []*member) {
	bounds := []int64{-1, math.MaxInt64}
	for _, m := range kept {
		bounds = append(bounds, m.id)
	}
	slices.Sort(bounds)
	for i := range bounds[1:] {
		tx.Add("zremrangebyscore", key, bounds[i]+1, bounds[i+1]-1)
	}
}
