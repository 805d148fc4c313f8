package faulttest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// asUser returns a client of a new user with the given ACL rules.
func asUser(t *testing.T, server *redistest.Server, rules string) *redis.Client {
	do(server.Client(), "acl setuser app on >secret "+rules)
	return connect(t, redis.Options{Addr: server.Addr, Username: "app", Password: "secret"})
}

func TestRefusalIsNamedAndWritingResumes(t *testing.T) {
	t.Parallel()
	type step func(*testing.T, *redistest.Server)
	run := func(commands ...string) step {
		return func(_ *testing.T, server *redistest.Server) {
			for _, command := range commands {
				do(server.Client(), command)
			}
		}
	}
	demote := func(t *testing.T, server *redistest.Server) {
		master := redistest.NewProxy(t, server.Addr)
		master.SetSilent(true) // so that no sync replaces the data
		do(server.Client(), "replicaof "+strings.Replace(master.Addr, ":", " ", 1))
	}
	// Redis pauses after each command that it loads, and answers clients every thousand.
	slowLoad := strings.Fields("--appendonly yes --appendfsync no --key-load-delay 100")
	reload := func(t *testing.T, server *redistest.Server) {
		const fill = "for i = 1, 30000 do redis.call('incr', KEYS[1]) end return 0"
		redistest.Must(server.Client().Eval(t.Context(), fill, []string{"filler"}).Result())
		server.Restart()
	}

	for cause, refusal := range map[string]struct{ begin, end step }{
		"OOM":        {run("config set maxmemory-policy noeviction", "config set maxmemory 1"), run("config set maxmemory 0")},
		"READONLY":   {demote, run("replicaof no one")},
		"LOADING":    {reload, run()}, // it ends by itself, after three seconds or more
		"NOREPLICAS": {run("config set min-replicas-to-write 1"), run("config set min-replicas-to-write 0")},
		"NOPERM":     {run("acl setuser app -zincrby"), run("acl setuser app +zincrby")},
		"WRONGPASS":  {run("acl setuser app resetpass >other", "client kill user app"), run("acl setuser app >secret")},
	} {
		inBothModes(t, cause, func(t *testing.T, mode redislog.Option) {
			if cause == "LOADING" {
				redistest.Long(t)
			}
			server := redistest.Start(t, slowLoad...)
			var client *redis.Client
			if cause == "LOADING" { // a restart forgets users
				client = server.Client()
			} else {
				client = asUser(t, server, "+@all ~*")
			}
			a := newApp(t, client, mode)
			a.warmUp()

			refusal.begin(t, server)
			var ids []int
			checkBounded(t, "100 calls", func() { ids = a.logMany(100, later, levels...) })
			a.checkCause(cause)
			refusal.end(t, server)
			a.checkRecovery(ids)
			a.checkStored(server.Client(), 1)
		})
	}
}

func TestWrongPasswordAtStartUp(t *testing.T) {
	t.Parallel()
	for cause, password := range map[string]string{"WRONGPASS": "wrong", "NOAUTH": ""} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t, "--requirepass", "secret")
			a := newApp(t, connect(t, redis.Options{Addr: server.Addr, Password: password}))
			ids := a.logMany(5, later, levels...)
			a.checkCause(cause)

			admin := connect(t, redis.Options{Addr: server.Addr, Password: "secret"})
			do(admin, "acl setuser default nopass")
			do(admin, "client kill type normal")
			a.checkRecovery(ids)
			a.checkStored(admin, 1)
		})
	}
}

func TestWritingGoesOnAfterRedisIsEmptied(t *testing.T) {
	t.Parallel()
	for name, empty := range map[string]func(*redistest.Server, *redistest.Proxy){
		"restart":  func(s *redistest.Server, p *redistest.Proxy) { s.Restart(); p.CutAll() },
		"FLUSHALL": func(s *redistest.Server, _ *redistest.Proxy) { do(s.Client(), "flushall") },
		"FLUSHALL during a write": func(s *redistest.Server, p *redistest.Proxy) {
			admin := s.Client()
			beforeNextExec(p, redistest.None, func() { do(admin, "flushall") })
		},
	} {
		inBothModes(t, name, func(t *testing.T, mode redislog.Option) {
			server := redistest.Start(t)
			admin := server.Client()
			proxy, client := viaProxy(t, server)
			a := newApp(t, client, mode, patient)
			a.logMany(20, later, levels...)
			a.flush()
			awaitListed(t, admin)

			empty(server, proxy)
			ids := a.logMany(20, later, levels...)
			a.flush()
			a.checkStored(admin, ids[0])
			check(t, "fallback", "", a.fallback.String())
			checkAllExpire(t, admin)
		})
	}
}

func TestAnACLOfCategoriesWithoutTimeIsEnough(t *testing.T) {
	t.Parallel()
	inBothModes(t, "", func(t *testing.T, mode redislog.Option) {
		server := redistest.Start(t)
		admin := server.Client()
		client := asUser(t, server, "+@read +@write +@transaction +@connection ~recent:* ~common:* ~rlog:*")
		a := newApp(t, client, mode, patient)
		a.logMany(20, earlier, levels...)
		a.logMany(20, later, levels...)
		a.logMany(20, earlier, levels...)
		a.flush()
		a.checkStored(admin, 1)

		for i := range 1200 { // enough to prune the set
			a.Handle(t.Context(), slog.NewRecord(later, slog.LevelInfo, fmt.Sprint("rare ", i), 0))
		}
		a.flush()
		check(t, "the set has a ledger", 1, admin.Exists(t.Context(), "rlog:app:info:cut").Val())
		check(t, "fallback", "", a.fallback.String())
		awaitListed(t, admin)
		checkAllExpire(t, admin)
	})
}

func awaitListed(t *testing.T, admin *redis.Client) {
	t.Helper()
	redistest.Eventually(t, "the name to be in the index", func() bool {
		return admin.ZScore(t.Context(), "rlog:names", "app").Err() == nil
	})
}

func checkAllExpire(t *testing.T, admin *redis.Client) {
	t.Helper()
	for _, key := range redistest.Must(admin.Keys(t.Context(), "*").Result()) {
		check(t, key+" expires", true, admin.TTL(t.Context(), key).Val() > 0)
	}
}

func TestNoticeDoesNotRepeatThePassword(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "--rename-command", "HELLO", "", "--rename-command", "AUTH", "")
	a := newApp(t, connect(t, redis.Options{Addr: server.Addr, Password: "hunter2"}))
	a.log(slog.LevelError, later)
	a.checkCause("unknown command")

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if said := fmt.Sprint(a.Flush(ctx), a.fallback.String()); strings.Contains(said, "hunter2") {
		t.Errorf("the password is in %s", said)
	}
}
