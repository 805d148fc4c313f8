package redislog_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
)

// exampleClient stands in for the application's own client.
func exampleClient() *redis.Client {
	server, err := miniredis.Run()
	if err != nil {
		log.Fatal(err)
	}
	return redis.NewClient(&redis.Options{Addr: server.Addr()})
}

func printRecent(client *redis.Client) {
	lines, err := redislog.NewReader(client).Recent(context.Background(), redislog.Query{})
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range lines {
		fmt.Println(line.Name, line.Level, line.Message, line.Attrs)
	}
}

func Example() {
	client := exampleClient()

	logger := slog.New(redislog.NewHandler(client, redislog.WithName("api")))
	logger.Info("listening", "port", 8080)
	logger.Error("payment declined", "order", 17)

	printRecent(client)
	// Output:
	// api INFO listening [port=8080]
	// api ERROR payment declined [order=17]
}

// Keep logging to standard error as well. Without a fallback, an outage does
// not print each line there twice, and the notices still say that there is one.
func Example_besideStderr() {
	client := exampleClient()

	logger := slog.New(slog.NewMultiHandler(
		slog.NewTextHandler(os.Stderr, nil),
		redislog.NewHandler(client, redislog.WithName("api"), redislog.WithFallback(nil), redislog.WithNotices(os.Stderr)),
	))
	logger.Warn("disk almost full")

	printRecent(client)
	// Output: api WARN disk almost full []
}

type traceKey struct{}

// traced adds the trace ID in a call's context to its record.
type traced struct{ slog.Handler }

func (h traced) Handle(ctx context.Context, r slog.Record) error {
	if id, ok := ctx.Value(traceKey{}).(string); ok {
		r = r.Clone()
		r.AddAttrs(slog.String("trace_id", id))
	}
	return h.Handler.Handle(ctx, r)
}

func (h traced) WithAttrs(as []slog.Attr) slog.Handler { return traced{h.Handler.WithAttrs(as)} }
func (h traced) WithGroup(name string) slog.Handler    { return traced{h.Handler.WithGroup(name)} }

// A wrapper carries a trace ID from the context, as it would for any handler.
func Example_traceID() {
	client := exampleClient()

	logger := slog.New(traced{redislog.NewHandler(client, redislog.WithName("api"))})
	logger.InfoContext(context.WithValue(context.Background(), traceKey{}, "4bf92f35"), "served")

	printRecent(client)
	// Output: api INFO served [trace_id=4bf92f35]
}

// Warnings and errors are counted by their cause, and by the replica that logged them.
func ExampleWithOrigin() {
	client := exampleClient()

	for origin, err := range map[string]error{"web-1": io.EOF, "web-2": os.ErrDeadlineExceeded} {
		logger := slog.New(redislog.NewHandler(client, redislog.WithName("api"), redislog.WithOrigin(origin)))
		logger.Error("query failed", "err", err)
	}

	ranking, err := redislog.NewReader(client).Common(context.Background(), redislog.Query{})
	if err != nil {
		log.Fatal(err)
	}
	for _, cause := range ranking.Messages[0].Causes {
		fmt.Println(cause.Text, cause.Origins)
	}
	// Unordered output:
	// EOF [{web-1 1}]
	// i/o timeout [{web-2 1}]
}

func ExampleWithBuffering() {
	handler := redislog.NewHandler(exampleClient(), redislog.WithBuffering(100*time.Millisecond))
	logger := slog.New(handler)
	for i := range 10_000 {
		logger.Info("cache miss", "key", i) // returns at once
	}

	if err := handler.Close(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(handler.Stats().Written, "written")
	// Output: 10000 written
}

func ExampleWithReplaceAttr() {
	client := exampleClient()

	redact := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == "token" {
			return slog.String(a.Key, "REDACTED")
		}
		return a
	}
	logger := slog.New(redislog.NewHandler(client, redislog.WithName("api"), redislog.WithReplaceAttr(redact)))
	logger.Info("signed in", "token", "s3cret")

	printRecent(client)
	// Output: api INFO signed in [token=REDACTED]
}

func ExampleMaskVariables() {
	client := exampleClient()

	logger := slog.New(redislog.NewHandler(client, redislog.WithGroupBy(redislog.MaskVariables)))
	logger.Error("dial tcp 10.0.0.7:5432: connection refused")
	logger.Error("dial tcp 10.0.0.9:5432: connection refused")
	logger.Error("GET /orders/17: HTTP 502")

	ranking, err := redislog.NewReader(client).Common(context.Background(), redislog.Query{})
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range ranking.Messages {
		fmt.Println(m.Count, m.Text)
	}
	// Output:
	// 2 dial tcp <*>: connection refused
	// 1 GET <*>: HTTP 502
}
