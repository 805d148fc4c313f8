// Package goredis holds what the rest of the code would otherwise have to know
// of go-redis's ways: its errors, its shards, and hooks that panic.
package goredis

import "fmt"

// Survive, when deferred, turns a panic into an error. On a goroutine of ours, a
// panicking hook or a nil client would otherwise end the application.
func Survive(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic in the Redis client: %v", r)
	}
}
