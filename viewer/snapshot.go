package viewer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/redislog/redislog"
)

const (
	callTimeout = 2 * time.Second // for each call to the Reader
	readBudget  = time.Second     // services not begun by then wait for the next snapshot
	readers     = 4               // connections taken from the application's pool
)

// A snapshot is all that any page can show, so that a filter costs Redis nothing.
// What it points to never changes.
type snapshot struct {
	at       time.Time  // zero if Redis has never answered
	services []*service // the worst first
	lines    []*line    // the newest first
	messages []*message // the most common first
	stale    []*message // the latest hour first
	partial  bool       // the search for names may have missed some
	failure  string     // why Redis could not be read since
}

// next reads the snapshot that follows s. It reads each service on its own, so
// that a noisy one cannot crowd out another, and only if it may have changed.
func (s snapshot) next(ctx context.Context, reader *redislog.Reader) (snapshot, error) {
	names, err := within(ctx, func(ctx context.Context) ([]redislog.Service, error) { return reader.Names(ctx) })
	if err != nil {
		return snapshot{}, err
	}
	next := snapshot{at: time.Now(), partial: reader.Partial()}
	known := make(map[string]contents, len(s.services))
	for _, old := range s.services {
		known[old.Name] = old.contents
	}
	var due []*service
	for _, summary := range names {
		svc := &service{summary, known[summary.Name]}
		next.services = append(next.services, svc)
		if svc.due(next.at) {
			due = append(due, svc)
		}
	}
	if err := readInTurn(ctx, reader, due, shareOf(len(names))); err != nil {
		return snapshot{}, err
	}
	next.merge()
	return next, nil
}

// readInTurn reads as many services as the budget allows, the longest unread first.
func readInTurn(ctx context.Context, reader *redislog.Reader, due []*service, limit int) error {
	slices.SortStableFunc(due, func(a, b *service) int { return a.readAt.Compare(b.readAt) })
	queue := make(chan *service, len(due))
	for _, svc := range due {
		queue <- svc
	}
	close(queue)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	deadline := time.Now().Add(readBudget)
	var wg sync.WaitGroup
	for range readers {
		wg.Go(func() {
			for svc := range queue {
				if ctx.Err() != nil || time.Now().After(deadline) {
					return
				}
				if err := svc.read(ctx, reader, limit); err != nil {
					fail(err)
				}
			}
		})
	}
	wg.Wait()
	return context.Cause(ctx)
}

func (s *snapshot) merge() {
	for _, svc := range s.services {
		s.lines = append(s.lines, svc.lines...)
		s.messages = append(s.messages, svc.messages...)
		s.stale = append(s.stale, svc.stale...)
	}
	slices.SortFunc(s.lines, func(a, b *line) int {
		if c := b.at.Compare(a.at); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.Name, b.Name), b.position-a.position)
	})
	slices.SortStableFunc(s.messages, byCount)
	slices.SortStableFunc(s.stale, func(a, b *message) int { return cmp.Or(b.Hour.Compare(a.Hour), byCount(a, b)) })
	slices.SortStableFunc(s.services, func(a, b *service) int { return cmp.Compare(b.worst(), a.worst()) })
}

func byCount(a, b *message) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Previous, a.Previous))
}

func within[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}
