// Package connect turns a URL into a working client for a single server,
// Sentinel or Cluster. Its errors never hold the password.
package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
)

var errSentinel = errors.New("it is a Sentinel: add ?master_name=NAME to the URL")

// A Target says where Redis is, and how to reach it.
type Target struct {
	URL     string
	Timeout time.Duration // for connecting, and the client's default for each dial and reply
	TLS     TLS
}

// A Conn is a client, and where it points.
type Conn struct {
	Client redis.UniversalClient
	Addr   string // for messages

	url     *url.URL
	timeout time.Duration
	tls     *tls.Config // nil without TLS flags
}

// Open connects to target.
func Open(ctx context.Context, target Target) (*Conn, error) {
	c, err := newConn(target)
	if err != nil {
		return nil, err
	}
	if err := c.reach(ctx); err != nil {
		c.Client.Close()
		return nil, c.Explain(err)
	}
	return c, nil
}

func newConn(target Target) (c *Conn, err error) {
	c = &Conn{timeout: target.Timeout}
	if c.url, err = parseURL(target.URL); err != nil {
		return nil, fmt.Errorf("bad Redis URL: %w", err)
	}
	if target.TLS != (TLS{}) {
		if c.url.Scheme == "unix" {
			return nil, errors.New("a unix:// socket takes no TLS flags")
		}
		c.url.Scheme = "rediss"
		if c.tls, err = target.TLS.load(); err != nil {
			return nil, err
		}
	}
	if c.Client, c.Addr, err = c.newClient(); err != nil {
		return nil, fmt.Errorf("bad Redis URL: %w", withoutQuote(err))
	}
	return c, nil
}

// reach gets an answer from Redis, and changes the client if it is a node of a cluster.
func (c *Conn) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	// A server that is loading, or an ACL without PING, has still answered.
	if err := c.Client.Ping(ctx).Err(); err != nil && !redis.IsPermissionError(err) && !redis.IsLoadingError(err) {
		return err
	}
	hello := redis.NewMapStringInterfaceCmd(ctx, "hello") // which no ACL can deny
	if err := c.Client.Process(ctx, hello); err != nil && !goredis.IsReply(err) {
		return err
	}
	mode := hello.Val()["mode"]
	if mode == "sentinel" {
		return errSentinel
	}
	if _, isCluster := c.Client.(*redis.ClusterClient); mode != "cluster" || isCluster {
		return nil
	}
	cluster, err := c.newCluster()
	if err != nil {
		return err
	}
	c.Client.Close()
	c.Client = cluster
	return nil
}

// An explanation is an error that needs no more rewording.
type explanation struct{ error }

// Explain rewords an error from the client, to say which server failed and how.
func (c *Conn) Explain(err error) error {
	if e, ok := errors.AsType[explanation](err); ok {
		return e.error
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("cannot reach Redis at %s: no answer within %v", c.Addr, c.timeout)
	}
	if advice := tlsAdvice(err); advice != "" {
		return fmt.Errorf("cannot use TLS with Redis at %s: %w; %s", c.Addr, err, advice)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		if op.Addr != nil && op.Addr.String() != c.Addr {
			return fmt.Errorf("cannot reach Redis at %s: %w", c.Addr, op)
		}
		return fmt.Errorf("cannot reach Redis at %s: %w", c.Addr, op.Err)
	}
	if redis.IsAuthError(err) {
		return fmt.Errorf("cannot log in to Redis at %s: the user name or password is wrong or missing; %s", c.Addr, encodingHint)
	}
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		return fmt.Errorf("refused by Redis at %s: %v", c.Addr, goredis.WithoutArgs(refusal))
	}
	return fmt.Errorf("cannot use Redis at %s: %s", c.Addr, strings.TrimPrefix(err.Error(), "redislog: "))
}
