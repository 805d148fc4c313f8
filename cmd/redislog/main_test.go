package main

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestMistakesGetOneLine(t *testing.T) {
	sh, _ := newShell(t)
	for args, want := range map[string]string{
		"tpo":                                  `unknown command "tpo"`,
		"--url=redis://:hunter2@db top":        "the command comes first",
		"top api":                              `unexpected argument "api"`,
		"top --json api --level error":         `unexpected argument "api"`,
		"top redis://:hunter2@db":              `"redis://…@db"`,
		"top redis://db?password=hunter2":      "password=…",
		"top --nmae api":                       "not defined: -nmae",
		"top --level loud":                     "want debug, info",
		"top --name=":                          "it is empty",
		"top --url=":                           "it is empty",
		"top -n 0":                             "from 1 to 1000",
		"tail -n 1001":                         "from 0 to 1000",
		"tail --where status":                  "want key=value",
		`tail --filter err="a`:                 "no closing quote",
		"tail --since soon":                    "want a duration such as 24h",
		"tail --timeout 0":                     "want a duration",
		"pipe":                                 "--name is required",
		"demo --listen 127.0.0.1:0":            "need --serve",
		"demo --host localhost":                "need --serve",
		"names --level redis://u:hunter2@db/0": "want debug, info",
	} {
		checkFailure(t, sh.run(strings.Fields(args)...), exitUsage, want)
	}
}

func TestHelpHasExamplesAndNoPassword(t *testing.T) {
	sh := shell{TB: t, url: "redis://:hunter2@db.invalid"}
	for _, cmd := range commands {
		help := sh.output(cmd.name, "--help")
		check(t, help, sh.output("help", cmd.name))
		if !strings.Contains(help, "Examples:") || !strings.Contains(help, "--url URL") || strings.Contains(help, "hunter2") {
			t.Errorf("help for %s:\n%s", cmd.name, help)
		}
		if !strings.Contains(sh.output("help"), cmd.summary) {
			t.Errorf("the overview lacks %s", cmd.name)
		}
	}
	check(t, result{exitUsage, "", sh.output("help")}, sh.run())
}

func TestEmptyUnknownAndUnreachableDiffer(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "--requirepass", "hunter2")
	sh := shell{TB: t, url: "redis://:hunter2@" + server.Addr}
	for _, name := range []string{"names", "top", "tail"} {
		checkFailure(t, sh.run(name), 0, "nothing logged")
		if name != "names" {
			checkFailure(t, sh.run(name, "--since", "10m"), 0, "nothing logged since ")
		}
		checkFailure(t, sh.run(name, "--name", "api"), exitFailure, `unknown name "api"`)
		checkFailure(t, sh.run(name, "--url", "redis://:hunter3@"+server.Addr), exitFailure, "password is wrong")
	}
	checkFailure(t, sh.run("tail", "-f", "-n", "0", "--name", "api"), exitFailure, `unknown name "api"`)

	every := func(want string) {
		for args, status := range map[string]int{
			"names": 1, "top": 1, "tail -f": 1, "doctor": 2, "pipe --name api": 1, "demo --url " + sh.url: 1,
		} {
			// A process, so that anything go-redis logs would show.
			cmd := sh.process(append(strings.Fields(args), "--timeout", "100ms")...)
			var out, err strings.Builder
			cmd.Stdout, cmd.Stderr = &out, &err
			cmd.Run()
			checkFailure(t, result{cmd.ProcessState.ExitCode(), out.String(), err.String()}, status, "cannot reach Redis at "+server.Addr+": "+want)
		}
	}
	server.Freeze()
	every("no answer within 100ms")
	server.Kill()
	every("connect: connection refused")
}

func TestPlainURLsReachClusterAndSentinel(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	cluster, sentinel := redistest.StartCluster(t, 3, 0), redistest.StartSentinel(t)
	nodes := cluster.Addrs()
	for name, url := range map[string]string{
		"node":     "redis://" + nodes[1],
		"resp2":    "redis://" + nodes[2] + "/0?protocol=2",
		"seeds":    "redis://" + nodes[0] + "?addr=" + nodes[1],
		"sentinel": "redis://" + sentinel.SentinelAddrs[0] + "?master_name=" + sentinel.MasterName,
	} {
		sh := shell{TB: t, url: url}
		check(t, result{}, sh.feed("hello\n", "pipe", "--name", name))
		check(t, []string{"hello"}, messages(t, sh.output("top", "--json", "--name", name)))
	}
	check(t, 3, len(messages(t, shell{TB: t, url: "redis://" + nodes[0]}.output("tail", "--json"))))
	checkFailure(t, shell{TB: t, url: "redis://" + sentinel.SentinelAddrs[0]}.run("top"), exitFailure, "add ?master_name=")

	sentinel.Master().Freeze()
	frozen := cluster.MasterOf("{node}")
	frozen.Freeze()
	for _, url := range []string{
		"redis://" + sentinel.SentinelAddrs[0] + "?master_name=" + sentinel.MasterName,
		"redis://" + nodes[(slices.Index(nodes, frozen.Addr)+1)%len(nodes)],
	} {
		checkFailure(t, shell{TB: t, url: url}.run("top", "--name", "node", "--timeout", "100ms"), exitFailure, "cannot reach Redis")
	}
}

func TestLoggedTextNeverControlsTheTerminal(t *testing.T) {
	const controls = "\x1b\a\r\x00\x7f\u009b\u202e\u2066\u2028"
	const text = "a" + controls + "\nz"
	sh, client := newShell(t)
	store(t, client, "api", entry{1, noon, slog.LevelError, text, []any{text, text, "list", []string{text}}})
	// Other writers do not clean their names, or write JSON.
	client.LPush(t.Context(), "recent:"+text+":info", text+"\x9b")

	for _, args := range []string{"names", "top --examples", "tail", "doctor"} {
		for _, format := range []string{"", " --json"} {
			r := sh.run(strings.Fields(args + format)...)
			if all := r.Out + r.Err; r.Out == "" || strings.ContainsAny(all, controls) || strings.Contains(all, "\nz") || all != strings.ToValidUTF8(all, "") {
				t.Errorf("%s%s printed %q", args, format, all)
			}
		}
	}
	check(t, []string{text}, messages(t, sh.output("tail", "--json", "--name", "api")))
}

func TestNames(t *testing.T) {
	sh, client := newShell(t)
	store(t, client, "web app", entry{3, noon, slog.LevelInfo, "a", nil}, entry{2, noon, slog.LevelError, "b", nil})
	store(t, client, "cron", entry{7, noon.Add(-48 * time.Hour), slog.LevelError, "old", nil})

	var rows [][]string
	for line := range strings.Lines(sh.output("names", "--level", "WARN")) {
		fields := strings.Fields(line)
		rows = append(rows, append(fields[:1], fields[len(fields)-3:]...))
	}
	check(t, [][]string{{"NAME", "WARNING", "ERROR", "CRITICAL"}, {"cron", "0", "0", "0"}, {"web_app", "0", "2", "0"}}, rows[1:])
	check(t, `{"name":"web_app","last_seen":"2025-03-04T12:00:00Z","hour":"2025-03-04T12:00:00Z","counts":{"critical":0,"debug":0,"error":2,"info":3,"warning":0}}`+"\n",
		sh.output("names", "--json", "--name", "web app"))
}

func TestPrefixSelectsTheKeys(t *testing.T) {
	sh, client := newShell(t)
	client.LPush(t.Context(), "shop:recent:api:info", "ours")
	client.LPush(t.Context(), "recent:web:info", "theirs")
	check(t, []string{"ours"}, messages(t, sh.output("tail", "--json", "--prefix", "shop:")))
	check(t, []string{"theirs"}, messages(t, sh.output("tail", "--json")))
	checkFailure(t, sh.run("names", "--prefix", "shop:", "--name", "web"), exitFailure, `unknown name "web"`)

	check(t, result{}, sh.feed("hello\n", "pipe", "--prefix", "new:", "--name", "api"))
	sh.output("demo", "--prefix", "new:", "--url", sh.url)
	for _, name := range []string{"api", "demo-pay"} {
		sh.output("top", "--prefix", "new:", "--name", name)
		checkFailure(t, sh.run("doctor", "--name", name), exitCannotCheck, "unknown name")
	}
}

func TestNamesFindsANameThatTheScanMisses(t *testing.T) {
	server := redistest.Start(t)
	server.Client().LPush(t.Context(), "recent:api:info", "by another writer")
	server.Client().Do(t.Context(), "ACL", "SETUSER", "default", "-scan")
	out := shell{TB: t, url: "redis://" + server.Addr}.output("names", "--json", "--name", "api")
	check(t, "api", decode[serviceJSON](t, out)[0].Name)
}

func TestDoctorExitsByWhatItFinds(t *testing.T) {
	server := redistest.Start(t)
	sh := shell{TB: t, url: "redis://" + server.Addr}
	store(t, server.Client(), "api", entry{1, time.Now(), slog.LevelInfo, "hello", nil})
	if out := sh.output("doctor"); !strings.Contains(out, "Problems: 0,") {
		t.Errorf("healthy:\n%s", out)
	}
	checkFailure(t, sh.run("doctor", "--name", "web"), exitCannotCheck, "unknown name")

	server.Client().Persist(t.Context(), "recent:api:info")
	r := sh.run("doctor", "--json", "--level", "error")
	found := decode[findingJSON](t, r.Out)
	if r.Status != exitProblems || r.Err != "" || len(found) != 1 || found[0].Check != "ttl" || found[0].Subject != "recent:api:info" || found[0].Remedy == "" {
		t.Errorf("a key without a TTL: %+v", r)
	}
}
