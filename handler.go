// Package redislog is a [log/slog] handler that writes to Redis. For each
// application and severity it keeps a list of the newest lines and a sorted set
// of this hour's most common messages, which answer "what just happened" and
// "what is happening most" across a fleet. It is not an archive.
//
//	slog.SetDefault(slog.New(redislog.NewHandler(client)))
//
// A log call returns when Redis has the record, so there is nothing to close.
// When Redis is slow or down, calls stop waiting and their lines go to standard
// error; the counts and the newest lines are written once it is back.
//
// A [Reader] reads the logs back.
package redislog

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/callsite"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/writer"
)

// A Handler is a [slog.Handler] that writes records to Redis. It is safe for
// concurrent use. The handlers derived from it share its queue, so [Handler.Flush],
// [Handler.Close] and [Handler.Stats] cover them all.
type Handler struct {
	*shared
	format *line.Format
}

// shared is what derived handlers have in common.
type shared struct {
	config   *config
	writer   *writer.Writer
	fallback *writer.Fallback
}

// NewHandler returns a handler that writes through client, which may be a
// single server, Sentinel, Cluster or Ring, and may be shared with the
// application. It never dials, blocks or fails. An idle handler holds no
// goroutine and no connection, and sends no command.
func NewHandler(client redis.UniversalClient, opts ...Option) *Handler {
	c := newConfig(opts)
	fallback := writer.NewFallback(c.fallback, c.notices, c.name)
	w := writer.New(writer.Config{
		Store:      newStore(client, c, fallback.ForeignIndex),
		Fallback:   fallback,
		Severities: len(severities),
		Limit:      c.recentLimit,
		Timeout:    c.timeout,
		Interval:   c.interval,
	})
	return &Handler{&shared{c, w, fallback}, line.NewFormat(c.json, c.groupBy != nil)}
}

// Enabled reports whether the handler takes records at level. It always takes
// those of [log.Fatal] and [log.Panic], which slog offers at the level of [log.Print].
func (h *Handler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= h.config.level.Level() || callsite.MayBeLog(ctx, level) && callsite.IsFatal()
}

// WithAttrs returns a handler whose lines also have attrs.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Handler{h.shared, h.format.WithAttrs(attrs)}
}

// WithGroup returns a handler that puts later attributes in the named group.
func (h *Handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	return &Handler{h.shared, h.format.WithGroup(name)}
}

// Handle lists r as the line that [slog.JSONHandler] would write, and counts its
// message. It returns once Redis has both or the line is on the fallback, except
// as [WithBuffering] says. The error is always nil, and cancelling ctx has no effect.
//
// What a go-redis hook logs about a handler's own commands is not stored, since
// that would give the hook more to log. From Warn up it goes to the fallback.
func (h *Handler) Handle(ctx context.Context, r slog.Record) error {
	if ctx == nil {
		ctx = context.Background() // as slog.JSONHandler allows
	}
	waits := h.config.interval == 0 || r.Level >= h.config.waitLevel.Level()
	h.handle(ctx, &r, callsite.Of(ctx, r.PC, waits), waits)
	return nil
}

// handle is apart from Handle because the stack is walked faster through a short function.
func (h *Handler) handle(ctx context.Context, r *slog.Record, caller callsite.Kind, waits bool) {
	call, level := writer.Call{Waits: waits, Urgent: r.Level >= slog.LevelError}, r.Level
	record := batch.NewRecord()
	defer record.Free()

	switch caller {
	case callsite.Own:
		if level >= slog.LevelWarn {
			record.Line.Render(h.format, r)
			h.fallback.Pass(&record.Line, h.config.timeout/10)
		}
		return
	case callsite.Connecting:
		call.Waits = false
	case callsite.Fatal:
		call, level = writer.Call{Waits: true, Urgent: true, Fatal: true}, LevelCritical
	case callsite.Print:
		call.ThroughLog = true
	}

	if call.Waits {
		record.Line.Render(h.format, r)
	} else {
		record.Line.Copy(h.format, r)
	}
	call.Severity, record.Minute = int(severityOf(level)), minuteOf(r.Time)
	h.classify(ctx, record, r, level >= slog.LevelWarn)
	h.writer.Add(record, call)
}

// classify sets what record is counted as, from nothing that the line of r hides.
func (h *Handler) classify(ctx context.Context, record *batch.Record, r *slog.Record, byCause bool) {
	r.Message = h.format.Message(r.Message)
	if byCause {
		record.SetCause(h.format.Cause(r), cmp.Or(schema.Origin(ctx), h.config.origin))
	}
	if h.config.groupBy != nil {
		r.Message = h.config.groupBy(h.format.Redacted(r))
	}
	record.Message = schema.Cut(r.Message, schema.MaxMessageBytes)
}

// Flush returns nil once all that was logged before the call is in Redis. If ctx
// ends first, or records have been dropped that no Flush has yet reported, the
// error says how many are unwritten and why.
func (h *Handler) Flush(ctx context.Context) error { return h.writer.Flush(ctx) }

// Close flushes the handler and stops it, and leaves the client open. What is
// still unwritten when ctx ends goes to the fallback and is dropped, as is any
// record logged later. If ctx has no deadline, Close gives up after ten seconds.
// It is safe to call twice, and needed only with [WithBuffering].
func (h *Handler) Close(ctx context.Context) error { return h.writer.Close(ctx) }

// Stats counts a handler's records. Accepted is always Written + Pending + Dropped.
type Stats struct {
	Accepted  uint64 // given to Handle
	Written   uint64 // committed to Redis, even if newer lines have pushed theirs out
	Pending   uint64 // on their way, or held until Redis is back
	Dropped   uint64 // given up on, as after Close
	Uncounted uint64 // the part of Written that no common set took: too late, or too rare for a full set
}

// Stats returns a consistent reading of the handler's counters.
func (h *Handler) Stats() Stats { return Stats(h.writer.Stats()) }
