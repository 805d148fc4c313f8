package main

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/schema"
)

// A lineID tells a stored line from every other.
type lineID struct {
	name, severity, raw string
	seq                 int64
}

func idOf(l redislog.Line) lineID { return lineID{l.Name, l.Severity, l.Raw, l.Seq} }

// follow prints the last lines and then new ones, until ctx ends.
func (t *tail) follow(ctx context.Context) error {
	// Follow does not say where its backlog ends, which a filter needs to know and
	// the columns to line up. So the backlog is printed first, and Follow reads far
	// enough back to leave no gap: what was there before is recognised and dropped.
	old := make(map[lineID]int)
	q := t.query
	if q.Limit > 0 {
		lines, err := t.backlog(ctx, schema.MaxElements)
		if err != nil {
			return err
		}
		for _, l := range lines {
			old[idOf(l)]++
		}
		q.Limit = schema.MaxElements
	}
	if err := t.out.Flush(); err != nil {
		return err
	}

	for l, err := range t.source.reader.Follow(ctx, q) {
		switch id := idOf(l); {
		case errors.Is(err, redislog.ErrUnknownName), redis.IsPermissionError(err):
			return t.source.explain(err)
		case err != nil:
			t.note("%v; retrying", t.source.explain(err))
			if t.awaitRedis(ctx) {
				t.note("reconnected")
			}
		case old[id] > 0:
			old[id]--
		default:
			if err := t.printLive(l); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tail) printLive(l redislog.Line) error {
	if l.Skipped > 0 {
		t.note("skipped %d %s lines of %s, which came faster than its list keeps them", l.Skipped, l.Severity, l.Name)
	}
	if !t.filter.Match(l) {
		return nil
	}
	if err := t.print(l); err != nil {
		return err
	}
	return t.out.Flush()
}

// awaitRedis reports whether Redis could be read again before ctx ended.
func (t *tail) awaitRedis(ctx context.Context) bool {
	for {
		select {
		case <-time.After(time.Second / 2):
		case <-ctx.Done():
			return false
		}
		// A restart can have emptied it, which makes every name unknown.
		if _, err := t.source.reader.Recent(ctx, redislog.Query{Names: t.query.Names, Limit: 1}); err == nil || errors.Is(err, redislog.ErrUnknownName) {
			return true
		}
	}
}
