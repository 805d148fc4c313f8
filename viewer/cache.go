package viewer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

const (
	restFactor = 2                      // a slow read is followed by a rest this many times as long
	patience   = 100 * time.Millisecond // a read that takes longer goes on while pages get the snapshot before
	tooOld     = 5 * time.Second        // unless that one was due to be replaced this long ago
	maxRecent  = 4                      // snapshots that a page may still be showing when it is paused
)

// A cache shares one snapshot among all requests. The request that finds it too
// old starts the read of the next one.
type cache struct {
	reader *redislog.Reader
	span   *span
	recent memory[int64, snapshot] // by ID

	mu      sync.Mutex
	newest  int64  // the ID of the last snapshot
	failure string // why the last read failed, if it did
	expires time.Time
	started time.Time     // when the last read began
	reading chan struct{} // closed when that read ends; nil between reads
}

func newCache(reader *redislog.Reader, s *span) *cache {
	return &cache{reader: reader, span: s, recent: memory[int64, snapshot]{limit: maxRecent}}
}

// current returns the newest snapshot, which is nil if Redis has never answered,
// and why the last read failed if it did.
func (c *cache) current() (s *snapshot, failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading == nil && time.Now().After(c.expires) {
		c.started, c.reading = time.Now(), make(chan struct{})
		go c.refresh(c.recent.get(c.newest))
	}
	if done := c.reading; done != nil {
		var giveUp <-chan time.Time
		if c.started.Sub(c.expires) < tooOld {
			giveUp = time.After(patience - time.Since(c.started))
		}
		c.mu.Unlock()
		select {
		case <-done:
		case <-giveUp:
		}
		c.mu.Lock()
	}
	return c.recent.get(c.newest), c.failure
}

func (c *cache) refresh(last *snapshot) {
	// The read serves every page, so no one request may cancel it.
	next, err := readSnapshot(context.Background(), c.reader, c.span, cmp.Or(last, new(snapshot)))

	c.mu.Lock()
	defer c.mu.Unlock()
	rest, took := c.span.refresh, time.Since(c.started)
	if err != nil {
		c.failure = describe(err)
	} else {
		c.recent.getOr(next.id(), next)
		c.newest, c.failure, rest = next.id(), "", max(rest-took, restFactor*took)
	}
	close(c.reading)
	c.reading, c.expires = nil, time.Now().Add(rest)
}

// describe never quotes err: a server that rejects AUTH or HELLO as an unknown
// command repeats the password in its reply.
func describe(err error) string {
	netErr, isNet := errors.AsType[net.Error](err)
	switch {
	case redis.IsAuthError(err):
		return "It rejected the credentials."
	case redis.IsPermissionError(err):
		return "Its ACL denies a command or a key that the viewer reads."
	case redis.IsLoadingError(err):
		return "It is loading its data."
	case errors.Is(err, redis.ErrClosed):
		return "The application has closed its client."
	case isNet && netErr.Timeout():
		return "It did not answer in time."
	case isNet || errors.Is(err, io.EOF):
		return "The connection failed."
	default:
		return "It answered with an error."
	}
}
