package main

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

// measure times a whole command, connecting included, with its output discarded.
func (s shell) measure(b *testing.B, input string, args ...string) {
	b.ReportAllocs()
	for b.Loop() {
		var err redistest.Buffer
		if status := s.console(strings.NewReader(input), io.Discard, &err).run(b.Context(), args); status != 0 {
			b.Fatal(err.String())
		}
	}
}

// BenchmarkRead has services with full lists at three severities, and 20 messages
// at each, which came with two causes in every tenth minute of the last hour.
func BenchmarkRead(b *testing.B) {
	for _, services := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("services=", services), func(b *testing.B) {
			server := redistest.Start(b)
			client := server.Client()
			for service := range services {
				var entries []entry
				for ago := 60; ago >= 0; ago -= 10 {
					at := time.Now().Add(-time.Duration(ago) * time.Minute)
					for i := range 60 {
						attrs := []any{"path", "/items/42", "status", 200, "order", service, "err", []string{"timeout", "refused"}[ago/10%2]}
						entries = append(entries, entry{1, at, slog.Level(i % 3 * 4), "cannot " + string(rune('a'+i/3)), attrs})
					}
				}
				store(b, client, fmt.Sprint("service-", service), entries...)
			}
			for _, args := range []string{"names", "top", "top --examples", "top --since 24h", "tail", "tail -n 1000 --json", "tail --where order=0"} {
				b.Run(args, func(b *testing.B) {
					shell{TB: b, url: "redis://" + server.Addr}.measure(b, "", strings.Fields(args)...)
				})
			}
		})
	}
}

func BenchmarkPipe(b *testing.B) {
	sh := shell{TB: b, url: "redis://" + redistest.Start(b).Addr}
	const jsonLine = `{"time":"%s","level":"%s","msg":"request served","path":"/items/42","status":200,"ms":12.5,%s}` + "\n"
	now := time.Now().Format(time.RFC3339Nano)
	for _, kind := range []struct{ name, line string }{
		{"text", "connection from 192.0.2.7 closed\n"},
		{"json", fmt.Sprintf(jsonLine, now, "info", `"user":"ada"`)},
		{"nested", fmt.Sprintf(jsonLine, now, "info", `"user":{"name":"ada","roles":["admin"]}`)},
		{"errors", fmt.Sprintf(jsonLine, now, "error", `"user":"ada"`)},
	} {
		for _, lines := range []int{100, 100_000} {
			b.Run(fmt.Sprintf("%s/lines=%d", kind.name, lines), func(b *testing.B) {
				sh.measure(b, strings.Repeat(kind.line, lines), "pipe", "--name", kind.name)
				b.ReportMetric(float64(b.N*lines)/b.Elapsed().Seconds(), "lines/s")
			})
		}
	}
	b.Run("one 10 MB line", func(b *testing.B) {
		sh.measure(b, `{"msg":"upload","body":"`+strings.Repeat("x", 10<<20)+`"}`, "pipe", "--name", "long")
	})
}
