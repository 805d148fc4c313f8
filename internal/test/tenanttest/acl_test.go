package tenanttest

import (
	"context"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// documented returns what follows the first match of pattern in the docs.
func documented(pattern string) []string {
	page := redistest.Must(os.ReadFile("../../../docs/reliability.md"))
	return strings.Fields(strings.ReplaceAll(string(regexp.MustCompile(pattern).FindSubmatch(page)[1]), `\|`, "|"))
}

// sendEveryCommand takes a handler named "app" down each of its paths. The keys are those of id.
func sendEveryCommand(t *testing.T, client redis.UniversalClient, admin *redis.Client, id string) {
	ctx, now := t.Context(), redistest.ThisHour()
	var fallback redistest.Buffer
	h := buffered.handler(t, client, redislog.WithFallback(&fallback))
	log := func(at time.Time, message string) { logAt(h, at, message); flush(t, h) }

	log(now.Add(-time.Hour), "first")
	log(now, "rotates")
	redistest.Must(admin.Set(ctx, "common:"+id+":info:pstart", now.Format(hourLabel), time.Hour).Result())
	log(now.Add(-time.Hour), "finds two sets of one hour")
	for i := range 1200 { // enough to prune the set
		logAt(h, now, numbered("rare", i))
	}
	for range 130 { // and to merge the details
		log(now, "common")
	}
	check(t, "fallback", "", fallback.String())

	foreign := "rlog:" + id + ":info:n"
	redistest.Must(admin.Set(ctx, foreign, "not a number", 0).Result())
	log(now, "meets someone else's key")
	check(t, "its TTL", -1, admin.TTL(ctx, foreign).Val())
	logAt(h, now, "goes on")
	redistest.Must(admin.ConfigResetStat(ctx).Result())
	redistest.Eventually(t, "another look at the key", func() bool { return strings.Contains(admin.Info(ctx, "commandstats").Val(), "unwatch") })
	redistest.Must(admin.Del(ctx, foreign).Result())
	check(t, "Close", nil, h.Close(ctx))
}

func TestTheDocumentedACLsWorkAndAllowNoMore(t *testing.T) {
	t.Parallel()
	server, cluster := redistest.Start(t), redistest.StartCluster(t, 1, 0)
	for _, tc := range []struct {
		id    string
		admin *redis.Client
		extra []string
	}{{"app", server.Client(), nil}, {"{app}", cluster.MasterOf("{app}").Client(), documented("Cluster \\| `(.*?)`")}} {
		t.Run(tc.id, func(t *testing.T) {
			ctx := t.Context()
			var sent sync.Map
			as := func(user string) redis.UniversalClient {
				rules := append(documented("ACL SETUSER "+user+" (.*)"), tc.extra...)
				redistest.Must(tc.admin.ACLSetUser(ctx, user, rules...).Result())
				client := redis.NewUniversalClient(&redis.UniversalOptions{
					Addrs: []string{tc.admin.Options().Addr}, IsClusterMode: tc.extra != nil, Username: user, Password: "PASSWORD",
				})
				t.Cleanup(func() { client.Close() })
				for _, command := range [][]any{{"flushall"}, {"keys", "*"}, {"client", "kill", "user", "nobody"}, {"get", "sessions"}} {
					if err := client.Do(ctx, command...).Err(); !redis.IsPermissionError(err) && !strings.Contains(err.Error(), "NOPERM") {
						t.Errorf("%v as %s: %v", command, user, err)
					}
				}
				return client
			}
			logger, reader := as("logger"), redislog.NewReader(as("reader"))
			tc.admin.ACLLogReset(ctx)
			logger.AddHook(redistest.Before(func(cmds []redis.Cmder) error {
				for _, cmd := range cmds {
					sent.Store("+"+cmd.Name(), true)
				}
				return nil
			}))
			sendEveryCommand(t, logger, tc.admin, tc.id)

			q := redislog.Query{Level: slog.LevelInfo, Limit: 1}
			check(t, "names", 1, len(redistest.Must(reader.Names(ctx))))
			common := redislog.Query{Examples: true, Match: func(l redislog.Line) bool { return l.Message == "common" }}
			check(t, "an example", "common", redistest.Must(reader.Common(ctx, common)).Messages[0].Example.Message)
			check(t, "the newest", "goes on", redistest.Must(reader.Recent(ctx, q))[0].Message)
			redistest.Must(reader.Reach(ctx, q))
			following, stop := context.WithTimeout(ctx, 300*time.Millisecond)
			defer stop()
			for _, err := range reader.Follow(following, q) {
				check(t, "Follow", nil, err)
			}
			for _, denial := range redistest.Must(tc.admin.ACLLog(ctx, 100).Result()) {
				if !strings.HasPrefix(denial.Object, "client") { // go-redis introduces itself, and can do without
					t.Errorf("%s was denied %s", denial.Username, denial.Object)
				}
			}
			if tc.extra == nil { // a cluster's hooks do not see its nodes' commands
				unused := slices.DeleteFunc(documented("ACL SETUSER logger (.*)"), func(rule string) bool {
					_, used := sent.Load(rule)
					return used || rule[0] != '+'
				})
				check(t, "commands that the logger is allowed and never sent", []string{}, unused)
			}
		})
	}
}
