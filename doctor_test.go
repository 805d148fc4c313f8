package redislog_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	miniserver "github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/doctor"
	"github.com/redislog/redislog/internal/test/redistest"
)

func init() { doctor.RateWindow = 20 * time.Millisecond }

// doctorACL returns the rules in docs/doctor.md.
func doctorACL() string {
	_, rules, _ := strings.Cut(string(redistest.Must(os.ReadFile("docs/doctor.md"))), "ACL SETUSER doctor on >PASSWORD ")
	rules, _, _ = strings.Cut(rules, "\n")
	return rules
}

type diagnosis []redislog.Finding

func diagnose(t *testing.T, client redis.UniversalClient, names ...string) diagnosis {
	t.Helper()
	findings, err := redislog.NewReader(client).Diagnose(t.Context(), names...)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

// problems leaves out the checks that a busy machine can trip.
func (d diagnosis) problems() (all []string) {
	for _, f := range d {
		if f.Status == redislog.StatusProblem && f.Check != "cpu" && f.Check != "slowlog" {
			all = append(all, f.Check+" "+f.Subject)
		}
	}
	return all
}

func (d diagnosis) skipped() (checks []string) {
	for _, f := range d {
		if f.Status == redislog.StatusSkipped {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

// says fails unless a finding of check has status and contains text.
func (d diagnosis) says(t *testing.T, status redislog.Status, check, text string) {
	t.Helper()
	if !slices.ContainsFunc(d, func(f redislog.Finding) bool {
		return f.Status == status && f.Check == check && strings.Contains(f.Subject+" "+f.Seen, text)
	}) {
		t.Errorf("no %s finding of %s says %q in %+v", status, check, text, d)
	}
}

// saysBusiest checks this hour's busiest keys, unless the hour has turned since began.
func (d diagnosis) saysBusiest(t *testing.T, began time.Time, text string) {
	t.Helper()
	if time.Now().Truncate(time.Hour).Equal(began.Truncate(time.Hour)) {
		d.says(t, redislog.StatusOK, "busiest", text)
	}
}

// logDistinct logs n different messages at Info.
func logDistinct(t *testing.T, client redis.UniversalClient, name string, n int) {
	h := newHandler(t, client, redislog.WithName(name), redislog.WithBuffering(time.Second))
	for i := range n {
		logAt(h, time.Now(), fmt.Sprint("message ", i))
	}
	flush(t, h)
	redistest.Eventually(t, "the index", func() bool { return client.ZScore(t.Context(), "rlog:names", name).Err() == nil })
}

func doctorUser(t *testing.T, server *redistest.Server, user, rules string) *redis.Client {
	if err := server.Client().ACLSetUser(t.Context(), user, strings.Fields("on >secret "+rules)...).Err(); err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: user, Password: "secret"})
	t.Cleanup(func() { client.Close() })
	return client
}

func TestDiagnoseOnEveryTopology(t *testing.T) {
	for name, c := range map[string]struct {
		connect func(*testing.T) redis.UniversalClient
		space   string
		shards  int
	}{
		"client":   {func(t *testing.T) redis.UniversalClient { return redistest.Start(t).Client() }, "app", 1},
		"sentinel": {func(t *testing.T) redis.UniversalClient { return redistest.StartSentinel(t).Client() }, "app", 1},
		"cluster":  {func(t *testing.T) redis.UniversalClient { return slowCluster(t, 3, 0).Client() }, "{app}", 3},
		"ring": {func(t *testing.T) redis.UniversalClient {
			ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": redistest.Start(t).Addr, "b": redistest.Start(t).Addr}})
			t.Cleanup(func() { ring.Close() })
			return ring
		}, "{app}", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, ctx := c.connect(t), t.Context()
			began := time.Now()
			logDistinct(t, client, "app", 800)
			d := diagnose(t, client)
			check(t, "problems when healthy", nil, d.problems())
			check(t, "skipped", nil, d.skipped())
			d.says(t, redislog.StatusOK, "largest", "rlog:"+c.space+":info:eg")
			d.saysBusiest(t, began, "common:"+c.space+":info 800 this hour")
			check(t, "shards", c.shards, len(slices.DeleteFunc(d, func(f redislog.Finding) bool { return f.Check != "memory" })))

			var want []string
			for _, key := range []string{"recent:book1:error", "recent:book2:error", "recent:book3:error", "recent:{book4}:error"} {
				redistest.Must(client.LPush(ctx, key, "line").Result())
				want = append(want, "ttl "+key)
			}
			check(t, "problems", want, diagnose(t, client).problems())
		})
	}
}

func TestDiagnoseFindsEachFaultOfAKey(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	client, ctx := server.Client(), t.Context()
	logDistinct(t, client, "healthy", 3)
	logDistinct(t, client, "noisy", 1500)
	long := strings.Repeat("x", 10_001)
	redistest.Must(client.Pipelined(ctx, func(p redis.Pipeliner) error {
		for _, key := range []string{"recent:users", "recent:users:42", "common:words:start", "common:a:error:other", "rlog:x", "rlog:a:error:x", "recant:a:error"} {
			p.Set(ctx, key, long, 0) // not ours
		}
		p.HSet(ctx, "recent:typed:error", "a", "b")
		p.Set(ctx, "rlog:typed:error:eg", "x", 0)
		p.Set(ctx, "rlog:typed:error:d", "x", 0)
		p.Set(ctx, "rlog:stuck:error:lock", "x", 0)
		p.Set(ctx, "rlog:stuck:error:dm", "x", 0)
		p.RPush(ctx, "rlog:stuck:error:d", slices.Repeat([]string{"short"}, 1001))
		p.Set(ctx, "common:a:b:error:pstart", "2020-01-01T00:00:00", 0)
		p.Set(ctx, "rlog:{gone}:w:ID", "1", 0)
		p.Set(ctx, "common:{fast}:info:start", time.Now().UTC().Add(3*time.Hour).Format("2006-01-02T15:00:00"), time.Hour)
		p.RPush(ctx, "recent:wide:info", append(slices.Repeat([]string{"short"}, 999), long))
		p.ZAdd(ctx, "common:wide:info:last", redis.Z{Score: 1, Member: long})
		p.RPush(ctx, "recent:long:info", slices.Repeat([]string{"short"}, 1001))
		for _, key := range []string{"recent:wide:info", "common:wide:info:last", "recent:long:info", "rlog:stuck:error:d"} {
			p.Expire(ctx, key, time.Hour)
		}
		return nil
	}))
	proxy := redistest.NewProxy(t, server.Addr)
	watched := redis.NewClient(&redis.Options{Addr: proxy.Addr})
	defer watched.Close()
	proxy.Record()

	check(t, "problems", []string{
		"type recent:typed:error", "type rlog:typed:error:d", "type rlog:typed:error:eg",
		"ttl common:a:b:error:pstart", "ttl rlog:stuck:error:dm", "ttl rlog:stuck:error:lock", "ttl rlog:{gone}:w:ID",
		"element-size common:wide:info:last", "element-size recent:wide:info",
		"element-count recent:long:info", "element-count rlog:stuck:error:d",
		"full-set common:noisy:info",
		"future-start common:{fast}:info:start",
	}, diagnose(t, watched).problems())
	sent := make(map[string]bool)
	for _, command := range proxy.Commands() {
		sent[command[0]] = true
	}
	delete(sent, "hello") // go-redis's handshake
	delete(sent, "client")
	check(t, "commands", strings.Fields("getrange info llen lrange memory ping scan slowlog strlen time ttl type zcard zrange"), slices.Sorted(maps.Keys(sent)))

	check(t, "problems of two names", []string{"type recent:typed:error", "type rlog:typed:error:d", "type rlog:typed:error:eg"}, diagnose(t, client, "healthy", "typed").problems())
}

func TestDiagnoseSkipsWhatAnACLDenies(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	logDistinct(t, server.Client(), "app", 3)
	redistest.Must(server.Client().Persist(t.Context(), "recent:app:info").Result())
	noTTL := []string{"ttl recent:app:info"}
	for user, c := range map[string]struct {
		rules, skipped string
		problems       []string
	}{
		"documented": {doctorACL(), "", noTTL},
		"reader":     {"~* +@read +@connection", "database memory cpu commands slowlog clock", noTTL},
		"no-scan":    {"~* +@all -scan -memory", "scan largest", noTTL},
		"no-ttl":     {"~* +@all -ttl -lrange", "ttl element-size", nil},
		"no-keys":    {"~other:* +@all", "type ttl element-size element-count full-set future-start largest busiest", nil},
	} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			d := diagnose(t, doctorUser(t, server, user, c.rules))
			check(t, "skipped", c.skipped, strings.Join(d.skipped(), " "))
			check(t, "problems", c.problems, d.problems())
		})
	}
}

func TestDiagnoseAClusterUnderTheDocumentedACL(t *testing.T) {
	t.Parallel()
	cluster := slowCluster(t, 3, 0)
	admin := cluster.Client()
	began := time.Now()
	logDistinct(t, admin, "app", 3)
	if err := admin.ForEachMaster(t.Context(), func(ctx context.Context, node *redis.Client) error {
		return node.ACLSetUser(ctx, "doctor", strings.Fields("on >secret "+doctorACL()+" +cluster|slots +command +asking +multi +exec")...).Err()
	}); err != nil {
		t.Fatal(err)
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Username: "doctor", Password: "secret"})
	defer client.Close()
	d := diagnose(t, client)
	check(t, "skipped", nil, d.skipped())
	d.saysBusiest(t, began, cluster.MasterOf("{app}").Addr+" common:{app}:info 3")
	cluster.MigrateSlot("{app}", func() {
		d := diagnose(t, client)
		check(t, "skipped and problems while a slot moves", nil, append(d.skipped(), d.problems()...))
	})
}

func TestDiagnoseSkipsWhatMiniredisLacks(t *testing.T) {
	t.Parallel()
	_, client := redistest.Mini(t)
	logDistinct(t, client, "app", 3)
	d := diagnose(t, client)
	check(t, "problems", nil, d.problems())
	check(t, "skipped", strings.Fields("database memory cpu slowlog largest"), d.skipped())
}

func TestDiagnoseSkipsACheckInWhateverWordsItIsRefused(t *testing.T) {
	t.Parallel()
	mini, client := redistest.Mini(t)
	logDistinct(t, client, "app", 3)
	refusals := map[string]string{"SLOWLOG": "ERR Command is not available: 'SLOWLOG'", "TIME": "unsupported command 'time'", "TTL": "ERR no"}
	mini.Server().SetPreHook(func(peer *miniserver.Peer, command string, _ ...string) bool {
		refusal, refused := refusals[command]
		if refused {
			peer.WriteError(refusal)
		}
		return refused
	})
	d := diagnose(t, client)
	d.says(t, redislog.StatusSkipped, "slowlog", "not available")
	d.says(t, redislog.StatusSkipped, "clock", "unsupported")
	d.says(t, redislog.StatusSkipped, "ttl", "ERR no")
}

func TestDiagnoseAShard(t *testing.T) {
	t.Parallel()
	server, ctx := redistest.Start(t, "--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru"), t.Context()
	client := redis.NewClient(&redis.Options{Addr: server.Addr, DB: 2})
	defer client.Close()
	const spin = `for i = 1, 2e7 do end return 1` // by count, since newer servers stop TIME during a script
	redistest.Must(client.Eval(ctx, spin, nil, "hunter2").Result())
	d := diagnose(t, client)
	d.says(t, redislog.StatusOK, "slowlog", "others")
	d.says(t, redislog.StatusOK, "memory", "policy volatile-lru")
	d.says(t, redislog.StatusProblem, "database", "database 2")

	redistest.Must(client.RPush(ctx, "recent:app:info", slices.Repeat([]string{"line"}, 100_000)).Result())
	redistest.Must(client.Sort(ctx, "recent:app:info", &redis.Sort{By: "hunter2*", Get: []string{"hunter2*", "hunter2*"}}).Result())
	redistest.Must(client.SetRange(ctx, "ballast", 85<<20, "x").Result())
	d = diagnose(t, client)
	d.says(t, redislog.StatusProblem, "slowlog", "recent:app:info")
	d.says(t, redislog.StatusProblem, "memory", "of 104.9 MB")
	if text := fmt.Sprint(d); strings.Contains(text, "hunter2") || strings.Contains(text, "ballast") {
		t.Errorf("the findings give away arguments: %s", text)
	}
}

func TestDiagnoseMeasuresALiveWriter(t *testing.T) {
	t.Parallel()
	client := redistest.Start(t).Client()
	began := time.Now()
	logDistinct(t, client, "was-busy", 700)
	logger := slog.New(newHandler(t, client))
	logger.Info("tick")
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			logger.Info("tick")
		}
	}()
	var d diagnosis
	redistest.Eventually(t, "a record to come between two readings", func() bool {
		d = diagnose(t, client)
		return strings.Contains(fmt.Sprint(d), "a second now")
	})
	stop()
	<-stopped
	check(t, "problems", nil, d.problems())
	d.saysBusiest(t, began, "a second now), common:was-busy:info")
}

func TestDiagnoseIsBoundedOnALargeRedis(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	client, ctx := redistest.Start(t).Client(), t.Context()
	logDistinct(t, client, "app", 3)
	for batch := range 25 {
		redistest.Must(client.Eval(ctx, `for i = 1, 10000 do redis.call('set', ARGV[1] .. ':' .. i, '') end return 1`, nil, batch).Result())
	}
	redistest.Must(client.LPush(ctx, "recent:app:info", strings.Repeat("x", 30_000_000)).Result())
	sentBytes := func() (n int) {
		redistest.Must(fmt.Sscan(client.InfoMap(ctx, "stats").Item("Stats", "total_net_output_bytes"), &n))
		return n
	}
	before := sentBytes()
	d := diagnose(t, client)
	check(t, "skipped", []string{"scan"}, d.skipped())
	check(t, "problems", []string{"element-size recent:app:info", "largest " + client.Options().Addr}, d.problems())
	if n := sentBytes() - before; n > 1_000_000 {
		t.Errorf("Redis sent %d bytes: the huge element was read", n)
	}
}

func TestDiagnoseCannotRun(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	reader := redislog.NewReader(server.Client())
	logDistinct(t, server.Client(), "app", 1)
	if _, err := reader.Diagnose(t.Context(), "app", "typo"); !errors.Is(err, redislog.ErrUnknownName) {
		t.Errorf("with an unknown name: %v", err)
	}

	stranger := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "nobody", Password: "wrong"})
	defer stranger.Close()
	if _, err := redislog.NewReader(stranger).Diagnose(t.Context()); !redis.IsAuthError(err) {
		t.Errorf("with a wrong password: %v", err)
	}

	server.Freeze()
	defer server.Thaw()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := reader.Diagnose(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a frozen server: %v", err)
	}
}
