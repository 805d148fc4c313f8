package redistest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func proxied(t *testing.T) (proxy *Proxy, through, direct *redis.Client) {
	server := Start(t)
	proxy = NewProxy(t, server.Addr)
	through = closeAtEnd(t, redis.NewClient(&redis.Options{Addr: proxy.Addr, MaxRetries: -1, PipelinePoolSize: -1}))
	check(t, through.Ping(t.Context()).Err())
	return proxy, through, server.Client()
}

func pushInTransaction(ctx context.Context, client *redis.Client, value string) error {
	_, err := client.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.Do(ctx, "multi")
		p.Do(ctx, "rpush", "list", value)
		p.Do(ctx, "exec")
		p.Do(ctx, "mget", strings.Repeat("k", 1000))
		return nil
	})
	return err
}

func TestFaults(t *testing.T) {
	for name, tc := range map[string]struct {
		fault                  Fault
		afterFault, afterRetry []string
	}{
		"LoseReply":      {LoseReply, []string{"original"}, []string{"original", "retry"}},
		"CutBefore":      {CutBefore, []string{}, []string{"retry"}},
		"CutMidway":      {CutMidway, []string{}, []string{"retry"}},
		"Late":           {Late, []string{}, []string{"retry", "original"}},
		"LateBeforeExec": {LateBeforeExec, []string{}, []string{"original", "retry"}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			proxy, client, direct := proxied(t)
			proxy.SetFaults(func() Fault { return tc.fault })
			expect(t, "original failed", pushInTransaction(ctx, client, "original") != nil, true)
			expect(t, "list after the fault", client.LRange(ctx, "list", 0, -1).Val(), tc.afterFault)

			proxy.SetFaults(func() Fault { return None })
			check(t, pushInTransaction(ctx, client, "retry"))
			expect(t, "list after the retry", direct.LRange(ctx, "list", 0, -1).Val(), tc.afterRetry)
			expect(t, "faults", proxy.Faults(), 1)
		})
	}
}

func TestWaitLateDeliversUnderTheOriginalWatch(t *testing.T) {
	ctx := t.Context()
	proxy, client, direct := proxied(t)
	proxy.SetFaults(func() Fault { return Late })
	for _, guard := range []string{"touched", "untouched"} {
		check(t, client.Do(ctx, "watch", guard).Err())
		pushInTransaction(ctx, client, guard)
	}
	check(t, direct.Incr(ctx, "touched").Err())
	proxy.WaitLate()
	expect(t, "list", direct.LRange(ctx, "list", 0, -1).Val(), []string{"untouched"})
}

func TestLongPipelineIsOneDelayedRoundTrip(t *testing.T) {
	const delay, commands = 5 * time.Millisecond, 5000
	ctx := t.Context()
	proxy, client, _ := proxied(t)
	proxy.SetDelay(delay)
	proxy.Record()
	pipe := client.Pipeline()
	var want [][]string
	for range commands {
		// Each takes 32 bytes, so the client's buffer fills exactly between two.
		pipe.Echo(ctx, "hello world")
		want = append(want, []string{"echo", "hello world"})
	}
	before, began := proxy.RoundTrips(), time.Now()
	_, err := pipe.Exec(ctx)
	check(t, err)
	expect(t, "delayed", time.Since(began) >= delay, true)
	expect(t, "round trips", proxy.RoundTrips()-before, 1)
	expect(t, "commands", proxy.Commands(), want)
}

func TestSilenceAndCuts(t *testing.T) {
	ctx := t.Context()
	proxy, client, _ := proxied(t)
	proxy.SetSilent(true)
	expect(t, "reply while silent", impatientClient(t, proxy.Addr).Ping(ctx).Val(), "")
	proxy.SetSilent(false)

	first := client.ClientID(ctx).Val()
	proxy.CutAll()
	Eventually(t, "a new connection", func() bool { return client.ClientID(ctx).Val() > first })
}
