package viewer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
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
	at       time.Time
	serial   int64      // no line has a higher one
	services []*service // the worst first
	byName   map[string]*service
	rows          // of all services
	partial  bool // the search for names may have missed some

	charts sync.Map // of a filter with no text, a func() []string
}

func (s *snapshot) id() int64 { return s.at.UnixMilli() }

// rowsOf returns the rows of the named service, or of all.
func (s *snapshot) rowsOf(name string) rows {
	if name == "" {
		return s.rows
	}
	return cmp.Or(s.byName[name], new(service)).rows
}

// covered returns the named service, or all.
func (s *snapshot) covered(name string) []*service {
	if name == "" {
		return s.services
	}
	if svc := s.byName[name]; svc != nil {
		return []*service{svc}
	}
	return nil
}

// chart returns the rows of f's chart, which are rendered once for all pages.
func (s *snapshot) chart(span *span, f filter) []string {
	services := s.covered(f.Name)
	rows := func() []string { return chart(span, services, f.Level) }
	if len(services) == 0 { // any name can be asked for
		return rows()
	}
	once, _ := s.charts.LoadOrStore(filter{Name: f.Name, Level: f.Level}, sync.OnceValue(rows))
	return once.(func() []string)()
}

// A source reads snapshots, one at a time.
type source struct {
	reader *redislog.Reader
	span   *span        // lines are read only for the hour
	serial atomic.Int64 // of the last line that was made
}

// read returns the snapshot that follows last, which may be nil. It reads each service
// on its own, so that a noisy one cannot crowd out another, and only if it may have changed.
func (src *source) read(ctx context.Context, last *snapshot) (*snapshot, error) {
	names, err := withTimeout(ctx, func(ctx context.Context) ([]redislog.Service, error) { return src.reader.Names(ctx) })
	if err != nil {
		return nil, err
	}
	last = cmp.Or(last, new(snapshot))
	next := &snapshot{at: time.Now(), partial: src.reader.Partial(), byName: make(map[string]*service, len(names))}
	var due []*service
	for _, summary := range names {
		svc := &service{Service: summary}
		if known := last.byName[svc.Name]; known != nil {
			svc.contents = known.contents
		}
		next.services, next.byName[svc.Name] = append(next.services, svc), svc
		if svc.due(src.span, next.at) {
			due = append(due, svc)
		}
	}
	if err := src.readInTurn(ctx, due, shareOf(len(names))); err != nil {
		return nil, err
	}
	next.serial = src.serial.Load()
	for _, svc := range next.services {
		svc.setRow(src.span, last.byName[svc.Name])
		svc.behind = svc.due(src.span, next.at) && !sameSummary(svc.Service, svc.summary)
	}
	next.merge()
	return next, nil
}

// readInTurn reads as many services as the budget allows, the longest unread
// first, and of those the worst.
func (src *source) readInTurn(ctx context.Context, due []*service, limit int) error {
	slices.SortStableFunc(due, func(a, b *service) int { return cmp.Or(a.readAt.Compare(b.readAt), worstFirst(a.Totals, b.Totals)) })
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
				if err := svc.read(ctx, src, limit); err != nil {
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
	}
	slices.SortFunc(s.lines, newestFirst)
	slices.SortFunc(s.messages, func(a, b *message) int { return a.Compare(b.Message) })
	slices.SortStableFunc(s.services, func(a, b *service) int { return worstFirst(a.row.Totals, b.row.Totals) })
}

func withTimeout[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}
