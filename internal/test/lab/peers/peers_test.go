// Package peers times the buffered handler, writing to Redis, beside other
// loggers' slog handlers writing to nowhere.
package peers

import (
	"io"
	"log/slog"
	"testing"

	phuslu "github.com/phuslu/log"
	"github.com/rs/zerolog"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"
	"go.uber.org/zap/zapcore"

	"github.com/redislog/redislog/internal/test/benchkit"
)

func BenchmarkPeers(b *testing.B) {
	zapCore := zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zapcore.InfoLevel)
	for _, peer := range []struct {
		name    string
		handler slog.Handler
	}{
		{"nothing", benchkit.Nothing{}},
		{"json", slog.NewJSONHandler(io.Discard, nil)},
		{"phuslu", phuslu.SlogNewJSONHandler(io.Discard, nil)},
		{"zerolog", zerolog.NewSlogHandler(zerolog.New(io.Discard))},
		{"zap", zapslog.NewHandler(zapCore)},
	} {
		b.Run(peer.name, func(b *testing.B) { benchkit.Run(b, peer.handler, 1, benchkit.Standard) })
	}
	b.Run("redislog", func(b *testing.B) {
		benchkit.Redislog(b, benchkit.Server(b), 1, benchkit.Standard, benchkit.Buffered)
	})
}
