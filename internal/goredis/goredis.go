// Package goredis holds what the rest of the code would otherwise have to know
// of go-redis's ways: its errors, its shards, and hooks that panic.
package goredis

import (
	"context"
	"fmt"
)

// Survive, when deferred, turns a panic into an error. On a goroutine of ours, a
// panicking hook or a nil client would otherwise end the application.
func Survive(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic in the Redis client: %v", r)
	}
}

// Await returns when call does or ctx ends: by default go-redis ignores the
// context once it is waiting on a socket. A panic in call is an error, and the
// error is [WithoutArgs].
func Await(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer Survive(&err)
		if err = call(); err != nil {
			err = WithoutArgs(err)
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
