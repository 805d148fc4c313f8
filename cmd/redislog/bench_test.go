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
