package connect

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// startWait is how long a silent Redis may hold up a command that can start without it.
const startWait = time.Second

// OpenForHandler is like Open, but fails only if the target is wrong. If Redis cannot
// be used yet, the client is fit for a handler alone, and connects when it can.
func OpenForHandler(ctx context.Context, target Target) (*Conn, error) {
	c, err := newConn(target)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	if err := c.reach(ctx); errors.Is(err, errSentinel) {
		c.Client.Close()
		return nil, c.Explain(err)
	} else if err != nil {
		c.Client = &lateClient{UniversalClient: c.Client, conn: *c}
	}
	return c, nil
}

// A lateClient stands in for a client whose kind is not known yet, since only an
// answer tells a server from a node of a cluster.
type lateClient struct {
	redis.UniversalClient

	mu   sync.Mutex
	conn Conn
}

// Resolve returns the right client. A handler calls it until it succeeds, and then uses that one.
func (l *lateClient) Resolve(ctx context.Context) (redis.UniversalClient, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.conn.reach(ctx); err != nil {
		return nil, explanation{l.conn.Explain(err)}
	}
	return l.conn.Client, nil
}

func (l *lateClient) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conn.Client.Close()
}
