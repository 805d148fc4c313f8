package main

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

// follow prints the last lines and then new ones, until ctx ends.
func (t *tail) follow(ctx context.Context) error {
	if t.query.Limit > 0 && !t.json {
		// Follow gives its backlog a line at a time, too late for the columns to line up.
		lines, err := t.recent(ctx)
		if err != nil {
			return err
		}
		t.fit(lines)
		if err := t.noteReach(ctx, len(lines)); err != nil {
			return err
		}
	}
	for l, err := range t.source.reader.Follow(ctx, t.query) {
		switch {
		case errors.Is(err, redislog.ErrUnknownName), redis.IsPermissionError(err):
			return t.source.explain(err)
		case err != nil:
			t.note("%v; retrying", t.source.explain(err))
			if t.awaitRedis(ctx) {
				t.note("reconnected")
			}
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
		if l.Raw == "" { // the line after the gap did not match
			return nil
		}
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
