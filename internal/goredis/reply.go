package goredis

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// IsWrongType reports whether err says that a key is of another type.
func IsWrongType(err error) bool {
	// Nil comes first because it is common, and HasErrorPrefix allocates.
	return err != nil && !errors.Is(err, redis.Nil) && redis.HasErrorPrefix(err, "WRONGTYPE")
}

// IsAbsent reports whether err says that a key is missing, or of another type.
func IsAbsent(err error) bool { return errors.Is(err, redis.Nil) || IsWrongType(err) }

// IsUnavailable reports whether err says that an ACL denies a command, or that the server lacks it.
func IsUnavailable(err error) bool {
	return redis.IsPermissionError(err) || redis.HasErrorPrefix(err, "unknown command")
}

// WithoutArgs returns err less any arguments that it quotes. A server that does
// not know a command repeats them, and AUTH's are a password.
func WithoutArgs(err error) error {
	if text, _, quotes := strings.Cut(err.Error(), ", with args"); quotes {
		return errors.New(text)
	}
	return err
}
