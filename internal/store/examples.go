package store

import (
	"math"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/rotate"
	"github.com/redislog/redislog/internal/schema"
)

// How often a message, and a cause, that keeps coming gets a newer example.
const (
	messageExampleInterval = 10 * time.Second
	causeExampleInterval   = 5 * time.Minute
)

// sentExamples is the messages, or causes, whose example in Redis is recent
// enough. It keeps examples out of most transactions.
type sentExamples struct {
	ids     map[int64]bool
	hour    schema.Hour
	since   time.Time
	setSize int
}

// expire forgets everything if the examples may be old or gone.
func (s *sentExamples) expire(p *rotate.Placement, interval time.Duration) {
	pruned := p.Current.Size < s.setSize
	if p.Opened || p.Current.Hour != s.hour || pruned || p.Now.Sub(s.since) > interval || len(s.ids) > schema.MaxElements {
		*s = sentExamples{hour: p.Current.Hour, since: p.Now}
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

// queueExamples removes the examples of evicted messages, and replaces those that are due.
func (w *partWrite) queueExamples(c *counts) {
	tx, s, key := w.tx, w.stream, w.stream.Keys.Examples
	if len(c.evicted) > 0 {
		queueEvictions(tx, key, c.kept)
		s.examples.ids = nil
	}
	var add []any
	for _, e := range c.entries {
		id := batch.ID(e)
		if s.examples.ids[id] || slices.Contains(w.examples, id) {
			continue
		}
		if example := e.Example(); example != "" {
			tx.Add("zremrangebyscore", key, id, id)
			w.examples, add = append(w.examples, id), append(add, id, example)
		}
	}
	if len(add) > 0 {
		tx.Add(slices.Insert(add, 0, "zadd", any(key))...)
		tx.Trim(key)
		tx.ExpireAt(key, w.placement.Current.Deadline)
	}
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
