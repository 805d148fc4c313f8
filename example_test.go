package redislog_test

import (
	"context"
	"fmt"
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
// not print each line there twice; it then shows only in Stats and Flush.
func Example_besideStderr() {
	client := exampleClient()

	logger := slog.New(slog.NewMultiHandler(
		slog.NewTextHandler(os.Stderr, nil),
		redislog.NewHandler(client, redislog.WithName("api"), redislog.WithFallback(nil)),
	))
	logger.Warn("disk almost full")

	printRecent(client)
	// Output: api WARN disk almost full []
}

// Processes that share a name share their keys. An attribute tells their lines apart.
func Example_host() {
	client := exampleClient()

	for _, host := range []string{"web-1", "web-2"} { // from os.Hostname, in each process
		logger := slog.New(redislog.NewHandler(client, redislog.WithName("api"))).With("host", host)
		logger.Info("started")
	}

	printRecent(client)
	// Output:
	// api INFO started [host=web-1]
	// api INFO started [host=web-2]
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
