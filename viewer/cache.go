package viewer

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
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
	source   *source
	interval time.Duration // between the starts of two reads of Redis

	mu      sync.Mutex
	recent  []*snapshot // the newest first
	failure string      // why Redis could not be read since
	expires time.Time
	reading *reading // nil if none is under way
	release *time.Timer
}

type reading struct {
	start time.Time
	done  chan struct{}
}

// current returns the newest snapshot, which is nil if Redis has never answered,
// and why the last read failed if it did.
func (c *cache) current() (s *snapshot, failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading == nil && time.Now().After(c.expires) {
		c.reading = &reading{time.Now(), make(chan struct{})}
		go c.read(c.newest())
	}
	if r := c.reading; r != nil {
		var giveUp <-chan time.Time
		if r.start.Sub(c.expires) < tooOld {
			giveUp = time.After(patience - time.Since(r.start))
		}
		c.mu.Unlock()
		select {
		case <-r.done:
		case <-giveUp:
		}
		c.mu.Lock()
	}
	return c.newest(), c.failure
}

func (c *cache) newest() *snapshot {
	if len(c.recent) == 0 {
		return nil
	}
	return c.recent[0]
}

// earlier returns the recent snapshot with an ID, or nil.
func (c *cache) earlier(id int64) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.recent, func(s *snapshot) bool { return s.id() == id }); i >= 0 {
		return c.recent[i]
	}
	return nil
}

func (c *cache) read(last *snapshot) {
	// The read serves every page, so no one request may cancel it.
	next, err := c.source.read(context.Background(), last)

	c.mu.Lock()
	defer c.mu.Unlock()
	rest, took := c.interval, time.Since(c.reading.start)
	if err != nil {
		c.failure = describe(err)
	} else {
		c.recent = append([]*snapshot{next}, c.recent[:min(len(c.recent), maxRecent-1)]...)
		c.failure, rest = "", max(rest-took, restFactor*took)
	}
	close(c.reading.done)
	c.reading, c.expires = nil, time.Now().Add(rest)
	if c.release != nil {
		c.release.Stop()
	}
	c.release = time.AfterFunc(idleLife, c.forget)
}

// forget gives the application its memory back.
func (c *cache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = nil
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
