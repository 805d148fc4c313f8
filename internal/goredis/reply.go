package goredis

import (
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// IsReply reports whether err is Redis's own answer, and so no failure of the connection.
func IsReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

// IsWrongType reports whether err says that a key is of another type.
func IsWrongType(err error) bool {
	// Nil comes first because it is common, and HasErrorPrefix allocates.
	return err != nil && !errors.Is(err, redis.Nil) && redis.HasErrorPrefix(err, "WRONGTYPE")
}

// IsAbsent reports whether err says that a key is missing, or of another type.
func IsAbsent(err error) bool { return errors.Is(err, redis.Nil) || IsWrongType(err) }

// IsUnavailable reports whether err is a server's refusal of one command: an ACL
// denies it, or the server lacks it. Hosted servers and proxies each have their own
// words for that, so it is any error reply that is not known to mean something else.
func IsUnavailable(err error) bool {
	if !IsReply(err) || IsAbsent(err) || errors.Is(err, redis.TxFailedErr) {
		return false
	}
	return !redis.IsAuthError(err) && !slices.ContainsFunc(troubles, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// troubles begin the replies of a server that has a command, but cannot run it here and now.
var troubles = []string{
	"ASK", "BUSY", "CLUSTERDOWN", "CROSSSLOT", "EXECABORT", "LOADING", "MASTERDOWN", "MISCONF",
	"MOVED", "NOREPLICAS", "OOM", "READONLY", "TRYAGAIN", "max number of clients",
}

// WithoutArgs returns err less any arguments that it quotes. A server that does
// not know a command repeats them, and AUTH's are a password.
func WithoutArgs(err error) error {
	if text, _, quotes := strings.Cut(err.Error(), ", with args"); quotes {
		return errors.New(text)
	}
	return err
}
