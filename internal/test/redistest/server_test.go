package redistest

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// impatientClient returns a client that gives up quickly and never retries.
func impatientClient(t *testing.T, addr string) *redis.Client {
	return closeAtEnd(t, redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1, ReadTimeout: 100 * time.Millisecond}))
}

func TestServerFreezesThawsAndRestartsEmpty(t *testing.T) {
	ctx, server := t.Context(), Start(t)
	client := server.Client()
	check(t, client.Set(ctx, "k", "v", 0).Err())

	server.Freeze()
	expect(t, "reply while frozen", impatientClient(t, server.Addr).Ping(ctx).Val(), "")
	server.Thaw()
	expect(t, "value after Thaw", client.Get(ctx, "k").Val(), "v")

	server.Restart()
	expect(t, "key is gone after Restart", client.Get(ctx, "k").Err() == redis.Nil, true)
}

func TestServerDoesNotMistakeAnotherForItself(t *testing.T) {
	first, second := Start(t), Start(t)
	second.Kill()
	second.port = first.port
	if second.launch() == nil {
		t.Error("launch succeeded on a port that is taken")
	}
}

func TestBufferLines(t *testing.T) {
	var buffer Buffer
	expect(t, "lines when empty", buffer.Lines(), nil)
	buffer.Write([]byte("a\n\nb\n"))
	expect(t, "lines", buffer.Lines(), []string{"a", "", "b"})
}

func TestAKilledServerKeepsItsPort(t *testing.T) {
	s := Start(t)
	s.Kill()
	expect(t, "another test can have the port", reserve(t, s.Addr) == nil, false)
}
