package store

import "context"

// A chore is work beside the log, which no call should wait for. Its errors are
// dropped: the log does not depend on it, and it comes round again.
type chore struct {
	done chan struct{} // closed when the last run has ended
}

// start runs f on a goroutine of its own, unless the last run has yet to end.
func (c *chore) start(ctx context.Context, s *Store, f func(context.Context) error) {
	if c.done != nil {
		select {
		case <-c.done:
		default:
			return
		}
	}
	done := make(chan struct{})
	c.done = done
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout+patience)
		defer cancel()
		_ = own(ctx, f)
	}()
}

// wait returns when the last run, or ctx, has ended.
func (c *chore) wait(ctx context.Context) {
	if c.done != nil {
		select {
		case <-c.done:
		case <-ctx.Done():
		}
	}
}
