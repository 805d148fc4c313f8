package redislog_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/details"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/test/redistest"
)

// secretError shows less as JSON than as text.
type secretError struct{}

func (secretError) Error() string                { return "hunter2" }
func (secretError) MarshalJSON() ([]byte, error) { return []byte(`{"message":"denied"}`), nil }

func hidePasswords(groups []string, a slog.Attr) slog.Attr {
	switch {
	case a.Key == "dropped":
		return slog.Attr{}
	case a.Key == "password" || strings.Contains(a.Value.String(), "password="):
		return slog.String(a.Key, strings.Join(append(groups, "hidden"), "."))
	}
	return a
}

func TestCause(t *testing.T) {
	refused, host := errors.New("dial tcp 10.0.0.7:5432: refused"), redistest.Must(os.Hostname())
	for _, tc := range []struct {
		with, args []any
		want       string
	}{
		{nil, nil, ""},
		{nil, []any{"err", refused}, "dial tcp <*>: refused"},
		{nil, []any{"error", "a string"}, "a string"},
		{nil, []any{"first", io.EOF, "second", refused}, "EOF"},
		{nil, []any{"first", refused, "err", io.EOF}, "EOF"},
		{nil, []any{"err", nil, "reason", io.EOF}, "EOF"},
		{nil, []any{slog.Group("db", slog.Group("query", "err", io.EOF))}, "EOF"},
		{nil, []any{slog.Group("error", "code", 7, "message", "no rows")}, "no rows"},
		{nil, []any{"error", map[string]string{"message": "no rows"}}, "no rows"},
		{nil, []any{"err", (*os.PathError)(nil)}, "<nil>"},
		{[]any{"err", io.EOF}, []any{"reason", refused}, "EOF"},
		{[]any{"reason", io.EOF}, []any{"other", refused}, "EOF"},
		{[]any{"err", refused}, []any{"err", io.EOF}, "EOF"},
		{nil, []any{"err", secretError{}}, "denied"},
		{nil, []any{"err", valuer{slog.StringValue("resolved")}}, "resolved"},
		{nil, []any{"dropped", errors.New("hunter2")}, ""},
		{nil, []any{slog.Group("db", "err", errors.New("password=hunter2"))}, "req.db.hidden"},
		{[]any{"err", errors.New("password=hunter2")}, nil, "hidden"},
	} {
		for name, mode := range modes {
			server, client := redistest.Mini(t)
			h := newHandler(t, client, mode, redislog.WithReplaceAttr(hidePasswords))
			slog.New(h).With(tc.with...).WithGroup("req").Warn("failed", tc.args...)
			flush(t, h)

			what, id := fmt.Sprint(name, tc.with, tc.args), schema.ID("failed")
			sum := details.Sum(lines(client, "rlog:app:warning:d"), schema.NoHour)
			check(t, what, map[details.Cause]*schema.Score{{Message: id, Text: tc.want, Origin: host}: {Count: 1}}, sum.Hours[0].Causes)
			check(t, "example of "+what, lines(client, "recent:app:warning")[0], sum.Example(id, tc.want))
			check(t, "the secret is in Redis", false, strings.Contains(server.Dump(), "hunter2"))
		}
	}
}

func TestGroupByIsGivenWhatTheLineShows(t *testing.T) {
	_, client := redistest.Mini(t)
	h := newHandler(t, client, redislog.WithReplaceAttr(hidePasswords), redislog.WithGroupBy(func(r slog.Record) (all string) {
		r.Attrs(func(a slog.Attr) bool { all += a.String() + ";"; return true })
		return all
	}))
	slog.New(h).With("route", "/login", "password", "hunter2").WithGroup("req").Info("denied",
		"dropped", "hunter2", "user", valuer{slog.GroupValue(slog.Int("id", 7), slog.String("password", "hunter2"))})
	check(t, "counts", tally{"route=/login;password=hidden;user=[id=7 password=req.user.hidden];": 1}, scores(client, "common:app:info"))
}

// Fiber and fasthttp hand out strings whose bytes the next request overwrites.
func TestNoStringOfTheCallersIsKept(t *testing.T) {
	for name, mode := range modes {
		server, client := redistest.Mini(t)
		buf := []byte("alice")
		text := unsafe.String(&buf[0], len(buf))
		h := newHandler(t, client, mode, redislog.WithGroupBy(func(r slog.Record) (key string) {
			r.Attrs(func(a slog.Attr) bool { key = a.Value.String(); return a.Key != "user" })
			return key
		}))
		slog.New(h).Warn(text, text, text, slog.Group(text, text, text), "err", errors.New(text), "user", text)
		derived := slog.New(h).With("user", text, "err", errors.New(text)).WithGroup(text)
		copy(buf, "token")
		derived.Warn("later", "n", 1)
		flush(t, h)
		check(t, name+": counts", tally{"alice": 2}, scores(client, "common:app:warning"))
		check(t, name+": the next request's bytes are in Redis", false, strings.Contains(server.Dump()+strings.Join(lines(client, "rlog:app:warning:d"), ""), "token"))
	}
}
