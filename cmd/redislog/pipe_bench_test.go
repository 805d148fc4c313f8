package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

// pipeFormats take a time, a level, a number for the message and one for an attribute.
var pipeFormats = []struct{ name, line string }{
	{"plain", "connection %[3]d from 192.0.2.7 closed"},
	{"headed", "%s %s [worker-1] com.shop.Pay - refund %d was not sent order=%d"},
	{"logfmt", `time=%s level=%s msg="refund %d was not sent" order=%d ms=12.5 err="smtp: busy"`},
	{"json", `{"time":"%s","level":"%s","msg":"refund %d was not sent","order":%d,"ms":12.5,"err":"smtp: busy"}`},
}

// pipeInput has 500 messages, and ten lines in each of the last milliseconds.
func pipeInput(format, level string, lines int) string {
	var input strings.Builder
	start := time.Now().Add(-time.Minute)
	for i := range lines {
		at := start.Add(time.Duration(i/10) * time.Millisecond)
		fmt.Fprintf(&input, format+"\n", at.Format("2006-01-02T15:04:05.000Z07:00"), level, i%500, i)
	}
	return input.String()
}

func BenchmarkPipe(b *testing.B) {
	addr := redistest.Start(b).Addr
	sh := shell{TB: b, url: "redis://" + addr}
	for _, format := range pipeFormats {
		for _, level := range []string{"INFO", "ERROR"} {
			for _, lines := range []int{100, 200_000} {
				b.Run(fmt.Sprintf("%s/%s/lines=%d", format.name, level, lines), func(b *testing.B) {
					sh.measure(b, pipeInput(format.line, level, lines), "pipe", "--name", format.name, "--level", level)
					b.ReportMetric(float64(b.N*lines)/b.Elapsed().Seconds(), "lines/s")
				})
			}
		}
	}
	b.Run("20,000 errors 30 ms away", func(b *testing.B) {
		far := redistest.NewProxy(b, addr)
		far.SetDelay(30 * time.Millisecond)
		shell{TB: b, url: "redis://" + far.Addr}.measure(b, pipeInput(pipeFormats[3].line, "ERROR", 20_000), "pipe", "--name", "far")
	})
	b.Run("one 10 MB line", func(b *testing.B) {
		sh.measure(b, `{"msg":"upload","body":"`+strings.Repeat("x", 10<<20)+`"}`, "pipe", "--name", "long")
	})
}
