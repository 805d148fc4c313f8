package callsite

import (
	"context"
	"math"
	"sync/atomic"
)

type ownKey struct{}

// How many calls of RunOwn are under way, and how many have begun.
var running, begun atomic.Int32

// RunOwn runs f, which uses Redis for a handler. What is logged under f, or with its context, is Own.
func RunOwn(ctx context.Context, f func(context.Context) error) error {
	begun.Add(1)
	running.Add(1)
	defer running.Add(-1)
	return f(context.WithValue(ctx, ownKey{}, true))
}

// A writeID tells one call of RunOwn from the next. It is zero while there is none.
type writeID uint8

func currentWriteID() writeID {
	if running.Load() == 0 {
		return 0
	}
	return 1 + writeID(uint32(begun.Load())%math.MaxUint8)
}
