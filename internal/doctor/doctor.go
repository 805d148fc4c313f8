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
	refused refusals  // of commands on keys
}

// An exam takes a sample.
type exam struct {
	sample
	client redis.UniversalClient
	scope  scope

	pipe redis.Pipeliner // the commands on keys that are yet to be sent
	uses []func()        // what to do with their replies
}

// Run checks every shard, and the keys of names, or of all names if there are none.
func Run(ctx context.Context, client redis.UniversalClient, keys schema.Keys, names []string) ([]Finding, error) {
	e := &exam{sample: sample{refused: refusals{}}, client: client, scope: scope{keys, names}, pipe: goredis.Pipeline(client)}
	switch err := goredis.Await(ctx, func() error { return e.take(ctx) }); {
	case errors.Is(err, read.ErrUnknownName):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("redislog: checking Redis: %w", err)
	}
	return e.judge(), nil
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
		if !known && e.refused["type"] == nil {
			return fmt.Errorf("%w %q", read.ErrUnknownName, name)
		}
	}
	return nil
}

// refusals holds the error of each command that Redis has refused. The checks that need one are skipped.
type refusals map[string]error

// tolerate returns err unless it is a refusal, which it notes, or says that a key has gone or is someone else's.
func (r refusals) tolerate(command string, err error) error {
	if goredis.IsUnavailable(err) {
		r[command] = err
	} else if !goredis.IsAbsent(err) {
		return err
	}
	return nil
}
