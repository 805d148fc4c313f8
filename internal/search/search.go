package search

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/levels"
	"github.com/redislog/redislog/internal/schema"
)

// maxQueries is how many names are read at once.
const maxQueries = 8

// A Result is the lines that match.
type Result struct {
	Lines []redislog.Line // oldest first
	// Horizon, unless it is zero, is the time before which matches may be missing,
	// because a name holds more lines than a Reader returns at once.
	Horizon time.Time
}

// Stored searches the lines of q's names and level. It may stop once it has the
// newest that are enough.
//
// A Reader returns at most schema.MaxElements lines, so a query that fills them is
// asked again by name, and then by level.
func Stored(ctx context.Context, r *redislog.Reader, q redislog.Query, f Filter, enough int) (Result, error) {
	if f.Empty() {
		q.Limit = max(enough, 1) // to a Reader, zero means its default
		lines, err := r.Recent(ctx, q)
		return Result{Lines: lines}, err
	}
	q.Limit = schema.MaxElements
	newest, err := r.Recent(ctx, q)
	if matches := f.apply(newest); err != nil || len(newest) < q.Limit || len(matches) >= enough {
		return Result{Lines: matches}, err
	}

	names := slices.Compact(slices.Sorted(slices.Values(q.Names)))
	if len(names) == 0 {
		services, err := r.Names(ctx)
		if err != nil {
			return Result{}, err
		}
		for _, s := range services {
			names = append(names, s.Name)
		}
	}
	results, errs := make([]Result, len(names)), make([]error, len(names))
	slots := make(chan struct{}, maxQueries)
	var queries sync.WaitGroup
	for i := range names {
		slots <- struct{}{}
		queries.Go(func() {
			results[i], errs[i] = searchName(ctx, r, redislog.Query{Names: names[i : i+1], Level: q.Level, Limit: q.Limit}, f)
			<-slots
		})
	}
	queries.Wait()

	var all Result
	for i, result := range results {
		if errs[i] != nil && !errors.Is(errs[i], redislog.ErrUnknownName) { // it has just expired
			return Result{}, errs[i]
		}
		all.Lines = append(all.Lines, result.Lines...)
		all.reachOnly(result.Horizon)
	}
	slices.SortStableFunc(all.Lines, func(a, b redislog.Line) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func searchName(ctx context.Context, r *redislog.Reader, q redislog.Query, f Filter) (result Result, err error) {
	for {
		lines, err := r.Recent(ctx, q)
		if err != nil || len(lines) < q.Limit {
			result.Lines = append(result.Lines, f.apply(lines)...)
			return result, err
		}
		// Keep the mildest severity, and ask again for those above it.
		oldest, mildest := lines[0].Time, redislog.LevelCritical
		for _, l := range lines {
			mildest = min(mildest, severityLevel(l))
		}
		lines = slices.DeleteFunc(lines, func(l redislog.Line) bool { return severityLevel(l) > mildest })
		result.Lines = append(result.Lines, f.apply(lines)...)
		if len(lines) < q.Limit && lines[0].Seq != 1 || mildest > slog.LevelDebug && (q.Level == nil || q.Level.Level() < mildest) {
			result.reachOnly(oldest)
		}
		if mildest == redislog.LevelCritical {
			return result, nil
		}
		q.Level = mildest + (slog.LevelInfo - slog.LevelDebug)
	}
}

func (r *Result) reachOnly(t time.Time) {
	if t.After(r.Horizon) {
		r.Horizon = t
	}
}

func severityLevel(l redislog.Line) slog.Level {
	level, _ := levels.Parse(l.Severity)
	return level
}

func (f Filter) apply(lines []redislog.Line) (matches []redislog.Line) {
	for _, l := range lines {
		if f.Match(l) {
			matches = append(matches, l)
		}
	}
	return matches
}
