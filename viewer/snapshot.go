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
	At      time.Time // when Redis was read
	Partial bool      // the search for names may have missed some

	serial int64 // no line has a higher one
	all    scope
	byName map[string]*service
	charts sync.Map // a func() []string for each filter, less its text
}

// A scope is all the services, or the one that a page has picked.
type scope struct {
	services []*service // the worst first
	lines    []*line    // the newest first
	messages []*message // in order of rank
}

func (s *snapshot) id() int64 { return s.At.UnixMilli() }

// scope returns the named service, or all of them if name is empty.
func (s *snapshot) scope(name string) scope {
	if name == "" {
		return s.all
	}
	if svc := s.byName[name]; svc != nil {
		return scope{[]*service{svc}, svc.lines, svc.messages}
	}
	return scope{}
}

// chart returns the rows of f's chart, which are rendered once for all pages.
func (s *snapshot) chart(span *span, f filter) []string {
	services := s.scope(f.Name).services
	rows := func() []string { return chart(span, services, f.Level) }
	if len(services) == 0 { // any name can be asked for
		return rows()
	}
	once, _ := s.charts.LoadOrStore(filter{Name: f.Name, Level: f.Level}, sync.OnceValue(rows))
	return once.(func() []string)()
}

// readSnapshot returns the snapshot that follows last. It reads each service on its
// own, so that a noisy one cannot crowd out another, and only if it may have changed.
func readSnapshot(ctx context.Context, reader *redislog.Reader, span *span, last *snapshot) (*snapshot, error) {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	names, err := reader.Names(call)
	if err != nil {
		return nil, err
	}
	next := &snapshot{At: time.Now(), Partial: reader.Partial(), byName: make(map[string]*service, len(names))}
	var all scope
	var due []*service
	for _, summary := range names {
		svc := newService(summary, last.byName[summary.Name])
		all.services, next.byName[svc.Name] = append(all.services, svc), svc
		// The counts of days can wait.
		if next.At.Sub(svc.readAt) > maxAge || svc.changed && span == hour {
			svc.behind, due = svc.changed, append(due, svc)
		}
	}
	limit := limitFor(len(names))
	if err := readInTurn(ctx, due, func(ctx context.Context, svc *service) error { return svc.read(ctx, reader, span, limit) }); err != nil {
		return nil, err
	}

	for _, svc := range all.services {
		if svc.html == nil {
			svc.setRow(span)
		}
		all.lines, all.messages = append(all.lines, svc.lines...), append(all.messages, svc.messages...)
	}
	slices.SortStableFunc(all.services, func(a, b *service) int { return worstFirst(a.row.Totals, b.row.Totals) })
	slices.SortFunc(all.lines, newestFirst)
	slices.SortFunc(all.messages, func(a, b *message) int { return a.Compare(b.Message) })
	next.all, next.serial = all, lastSerial.Load()
	return next, nil
}

// readInTurn reads as many services as the budget allows, the longest unread
// first, and of those the worst. The first failure ends it.
func readInTurn(ctx context.Context, due []*service, read func(context.Context, *service) error) error {
	slices.SortStableFunc(due, func(a, b *service) int { return cmp.Or(a.readAt.Compare(b.readAt), worstFirst(a.Totals, b.Totals)) })
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	deadline, busy := time.Now().Add(readBudget), make(chan struct{}, readers)
	var wg sync.WaitGroup
	for _, svc := range due {
		if busy <- struct{}{}; ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
		wg.Go(func() {
			if err := read(ctx, svc); err != nil {
				fail(err)
			}
			<-busy
		})
	}
	wg.Wait()
	return context.Cause(ctx)
}
