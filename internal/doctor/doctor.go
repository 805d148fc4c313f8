// Package doctor checks a deployment. It first takes a sample, read-only and
// bounded, and then judges the sample without any I/O.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/schema"
)

// RateWindow is the time between the two readings that give a rate. Tests shorten it.
var RateWindow = time.Second

// A sample is all that was seen of a deployment.
type sample struct {
	now     time.Time // by the local clock, once every key had been read
	shards  []*server // by address
	keys    []*key    // those that exist, by name
	tooMany bool      // there are more keys than maxKeys
	refused map[Check]error
}

// An exam takes a sample.
type exam struct {
	sample
	client redis.UniversalClient
	scope  scope
}

// Run checks every shard, and the keys of names, or of all names if there are none.
func Run(ctx context.Context, client redis.UniversalClient, keys schema.Keys, names []string) ([]Finding, error) {
	e := &exam{sample{refused: make(map[Check]error)}, client, scope{keys, names}}
	switch err := goredis.Await(ctx, func() error { return e.take(ctx) }); {
	case errors.Is(err, read.ErrUnknownName):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("redislog: checking Redis: %w", err)
	}
	return judge(&e.sample), nil
}

// take fills in the sample. Nothing else is sent while the shards' rates are
// measured, so that they leave out the doctor's own work.
func (e *exam) take(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		e.findShards, e.findKeys, e.checkNames, e.measureKeys, e.measureRates, e.readElements,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	e.now = time.Now()
	return nil
}

func (e *exam) checkNames(context.Context) error {
	for _, name := range e.scope.names {
		forms := e.scope.forms(name)
		known := slices.ContainsFunc(e.keys, func(k *key) bool { return k.role != index && slices.Contains(forms, k.owner) })
		if !known && e.refused[checkType] == nil {
			return fmt.Errorf("%w %q", read.ErrUnknownName, name)
		}
	}
	return nil
}

// tolerate stores err in refusal if it is one, and otherwise returns it.
func tolerate(err error, refusal *error) error {
	if goredis.IsUnavailable(err) {
		*refusal = err
		return nil
	}
	return err
}
