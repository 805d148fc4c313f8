package viewer

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

const (
	minRest    = time.Second     // between two reads of Redis
	restFactor = 2               // a slow read is followed by a rest this many times as long
	idleLife   = 5 * time.Minute // how long a snapshot outlives the last read
)

// A cache shares one snapshot among all requests. The request that finds it too
// old reads the next one, and the others wait for that.
type cache struct {
	reader *redislog.Reader

	mu      sync.Mutex
	last    snapshot
	expires time.Time
	release *time.Timer
}

// get returns a current snapshot or, with its failure set, the last good one.
func (c *cache) get() snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	start := time.Now()
	if start.Before(c.expires) {
		return c.last
	}
	rest := minRest
	// The read serves every page, so no one request may cancel it.
	if next, err := c.last.next(context.Background(), c.reader); err != nil {
		c.last.failure = describe(err)
	} else {
		c.last, rest = next, max(rest, restFactor*time.Since(start))
	}
	c.expires = time.Now().Add(rest)
	if c.release != nil {
		c.release.Stop()
	}
	c.release = time.AfterFunc(idleLife, c.forget)
	return c.last
}

// forget gives the application its memory back.
func (c *cache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last, c.expires = snapshot{}, time.Time{}
}

// describe never quotes err: a server that rejects AUTH or HELLO as an unknown
// command repeats the password in its reply.
func describe(err error) string {
	netErr, isNet := errors.AsType[net.Error](err)
	_, isReply := errors.AsType[redis.Error](err)
	switch {
	case redis.IsAuthError(err):
		return "It rejected the credentials."
	case redis.IsPermissionError(err):
		return "Its ACL denies a command or a key that the viewer reads."
	case redis.IsLoadingError(err):
		return "It is loading its data."
	case errors.Is(err, redis.ErrClosed):
		return "The application has closed its client."
	case isReply:
		return "It answered with an error."
	case isNet && netErr.Timeout():
		return "It did not answer in time."
	default:
		return "The connection failed."
	}
}
