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
	"context"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/callsite"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/store"
	"github.com/redislog/redislog/internal/writer"
)

// A Handler is a [slog.Handler] that writes records to Redis. It is safe for
// concurrent use. The handlers derived from it share its queue, so [Handler.Flush],
// [Handler.Close] and [Handler.Stats] cover them all.
type Handler struct {
	config *config
	format *line.Format
	writer *writer.Writer
}

// NewHandler returns a handler that writes through client, which may be a
// single server, Sentinel, Cluster or Ring, and may be shared with the
// application. It never dials, blocks or fails. An idle handler holds no
// goroutine and no connection.
func NewHandler(client redis.UniversalClient, opts ...Option) *Handler {
	c := newConfig(opts)
	return &Handler{
		config: c,
		format: line.NewFormat(c.json),
		writer: writer.New(writer.Config{
			Store:    newStore(client, c),
			Timeout:  c.timeout,
			Interval: c.interval,
			Fallback: c.fallback,
		}),
	}
}

// Enabled reports whether the handler takes records at level.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.config.level.Level()
}

// WithAttrs returns a handler whose lines also have attrs.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &Handler{h.config, h.format.WithAttrs(attrs), h.writer}
}

// WithGroup returns a handler that puts later attributes in the named group.
func (h *Handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	return &Handler{h.config, h.format.WithGroup(name), h.writer}
}

// Handle lists r as the line that [slog.JSONHandler] would write, and counts its
// message. It returns once Redis has both or the line is on the fallback, except
// as [WithBuffering] says. The error is always nil, and cancelling ctx has no effect.
//
// What a go-redis hook logs about the handler's own commands is discarded,
// since writing it would give the hook more to log.
func (h *Handler) Handle(ctx context.Context, r slog.Record) error {
	wait := h.waitAt(r.Level)
	caller := callsite.Of(r.PC, h.writer.Writing(), wait != writer.Never)
	switch {
	case caller == callsite.Own || store.IsOwn(ctx):
		return nil
	case caller == callsite.Connecting:
		wait = writer.Never
	case caller == callsite.Fatal:
		wait = writer.Always
	}
	severity := int(severityOf(r.Level))
	record := batch.Record{Hour: hourOf(r.Time), Message: h.countedMessage(&r)}

	if wait == writer.Never && h.format.CanWait(&r) {
		if record.Format = h.format; h.writer.Hold(severity, &record, &r) {
			return nil
		}
	}
	record.Text, record.Format = h.format.Render(&r), nil
	h.writer.Add(severity, &record, wait)
	if caller == callsite.Fatal {
		h.writer.Announce()
	}
	return nil
}

func (h *Handler) waitAt(level slog.Level) writer.Wait {
	switch {
	case h.config.interval > 0 && level < h.config.waitLevel.Level():
		return writer.Never
	case level >= slog.LevelError || h.config.interval > 0:
		return writer.Always
	}
	return writer.WhileFast
}

// countedMessage returns the member of the common set that r counts towards.
func (h *Handler) countedMessage(r *slog.Record) string {
	message := h.format.Message(r.Message)
	if h.config.groupBy != nil {
		redacted := r.Clone()
		redacted.Message = message
		message = h.config.groupBy(redacted)
	}
	return schema.Cut(message, schema.MaxMessageBytes)
}

// Flush returns nil once all that was logged before the call is in Redis. If ctx
// ends first, or any of those records was dropped, the error says how many are
// unwritten and why.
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
