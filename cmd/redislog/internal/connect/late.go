package connect

import (
	"context"
	"errors"
	"sync"

	"github.com/redis/go-redis/v9"
)

// OpenForHandler is like Open, but fails only if the URL is wrong. If Redis cannot
// be used yet, the client is fit for a handler alone, and connects when it can.
func OpenForHandler(ctx context.Context, target Target) (*Conn, error) {
	c, err := newConn(target)
	if err != nil {
		return nil, err
	}
	if err := c.reach(ctx); errors.Is(err, errSentinel) {
		c.Client.Close()
		return nil, c.Explain(err)
	} else if err != nil {
		c.Client = &lateClient{UniversalClient: c.Client, conn: *c}
	}
	return c, nil
}

// A lateClient stands in for a client whose kind is not known yet, since only an
// answer tells a server from a node of a cluster. It passes on the calls that a handler makes.
type lateClient struct {
	redis.UniversalClient

	mu      sync.Mutex
	conn    Conn
	reached bool
}

// client returns the right client, or an error and the best guess.
func (l *lateClient) client(ctx context.Context) (redis.UniversalClient, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.reached {
		if err := l.conn.reach(ctx); err != nil {
			return l.conn.Client, explanation{l.conn.Explain(err)}
		}
		l.reached = true
	}
	return l.conn.Client, nil
}

// guess leaves it to the call that follows to fail.
func (l *lateClient) guess(ctx context.Context) redis.UniversalClient {
	client, _ := l.client(ctx)
	return client
}

func (l *lateClient) Watch(ctx context.Context, fn func(*redis.Tx) error, keys ...string) error {
	client, err := l.client(ctx)
	if err != nil {
		return err
	}
	return client.Watch(ctx, fn, keys...)
}

func (l *lateClient) Pipeline() redis.Pipeliner { return l.guess(context.Background()).Pipeline() }

func (l *lateClient) TxPipelined(ctx context.Context, fn func(redis.Pipeliner) error) ([]redis.Cmder, error) {
	return l.guess(ctx).TxPipelined(ctx, fn)
}

func (l *lateClient) Exists(ctx context.Context, keys ...string) *redis.IntCmd {
	return l.guess(ctx).Exists(ctx, keys...)
}

func (l *lateClient) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conn.Client.Close()
}
