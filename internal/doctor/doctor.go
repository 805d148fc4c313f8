// Package doctor checks a deployment. It first takes a sample, read-only and
// bounded, and then judges the sample without any I/O.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/read"
)

// rateWindow is the time between the two readings that give a rate.
const rateWindow = time.Second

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
func Run(ctx context.Context, client redis.UniversalClient, layout Layout, names []string) ([]Finding, error) {
	e := &exam{sample{refused: make(map[Check]error)}, client, newScope(layout, names)}
	switch err := read.Await(ctx, func() error { return e.take(ctx) }); {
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
		spaces := e.scope.Spaces(name)
		known := slices.ContainsFunc(e.keys, func(k *key) bool { return k.role != index && slices.Contains(spaces, k.space) })
		if !known && e.refused[checkType] == nil {
			return fmt.Errorf("%w %q", read.ErrUnknownName, name)
		}
	}
	return nil
}

// isRefusal reports whether err says that an ACL denies a command, or that the server lacks it.
func isRefusal(err error) bool {
	var reply redis.Error
	if !errors.As(err, &reply) {
		return false
	}
	text := strings.ToLower(reply.Error())
	return redis.IsPermissionError(err) || strings.HasPrefix(text, "err unknown") || strings.HasPrefix(text, "err syntax")
}

// tolerate stores err in refusal if it is one, and otherwise returns it.
func tolerate(err error, refusal *error) error {
	if isRefusal(err) {
		*refusal = err
		return nil
	}
	return err
}
