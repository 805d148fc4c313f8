package main

import (
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestPipeStoresEveryLineOnceAndInOrder(t *testing.T) {
	server := redistest.Start(t)
	sh := shell{TB: t, url: "redis://" + server.Addr}
	var input strings.Builder
	var last []string
	for i := range 3000 {
		fmt.Fprintf(&input, "<11>job %d failed\n<15>trace\n", i)
		last = append(last, fmt.Sprintf("job %d failed", i))
	}
	check(t, result{}, sh.feed(input.String(), "pipe", "--mask", "--name", "jobs"))
	// The list itself, since tail would sort it by time.
	var listed []string
	for _, l := range decode[struct{ Msg string }](t, strings.Join(server.Client().LRange(t.Context(), "recent:jobs:error", 0, -1).Val(), "\n")) {
		listed = append(listed, l.Msg)
	}
	slices.Reverse(listed)
	check(t, last[2900:], listed)

	type row struct {
		Severity, Message string
		Count, Previous   int
	}
	counts := make(map[string]int)
	for _, r := range decode[row](t, sh.output("top", "--json")) {
		counts[r.Severity+" "+r.Message] = r.Count + r.Previous // an hour may have begun
	}
	check(t, map[string]int{"error job <*> failed": 3000, "debug trace": 3000}, counts)
}

func TestErrorsShareRoundTrips(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	proxy.SetDelay(5 * time.Millisecond)
	r := shell{TB: t, url: "redis://" + proxy.Addr}.feed(strings.Repeat("ERROR failed\n", 5000), "pipe", "--name", "api")
	if trips := proxy.RoundTrips(); r.Status != 0 || trips > 100 {
		t.Errorf("got status %d after %d round trips", r.Status, trips)
	}
}

func TestPipeSaysWhatItCouldNotCount(t *testing.T) {
	sh, _ := newShell(t)
	input := `{"time":"2025-03-04T12:00:00Z"}` + "\n" + `{"time":"2025-03-04T11:00:00Z"}` + "\n" + `{"time":"2025-03-04T10:00:00Z"}`
	checkFailure(t, sh.feed(input, "pipe", "--name", "api"), 0, "1 of 3 lines are stored but not counted")
}

func TestPipeFailsAndHandsBackWhatRedisRefuses(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "--maxmemory", "1")
	r := shell{TB: t, url: "redis://" + server.Addr}.feed("precious\u202e\n", "pipe", "--name", "api", "--timeout", "500ms")
	for _, want := range []string{`"msg":"precious\u202e"`, "1 of 1 lines were not confirmed", "OOM"} {
		if r.Status != exitFailure || !strings.Contains(r.Err, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestPipeHandsBackEveryLineIfRedisNeverAnswers(t *testing.T) {
	server := redistest.Start(t)
	server.Kill()
	sh := shell{TB: t, url: "redis://" + server.Addr}
	r := sh.feed(strings.Repeat("precious\n", 500), "pipe", "--name", "api", "--timeout", "200ms")
	check(t, exitFailure, r.Status)
	check(t, 500, strings.Count(r.Err, `"msg":"precious"`))
	_, last, _ := strings.Cut(r.Err, "\nredislog: ")
	check(t, "500 of 500 lines were not confirmed as stored: cannot reach Redis at "+server.Addr+": connect: connection refused\n", last)
	checkFailure(t, sh.feed("unread\n", "pipe", "--name", "api", "--url", "db:6379"), exitFailure, "bad Redis URL")
}

func TestPipeStoresWhatCameBeforeRedisDid(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	for kind, addr := range map[string]string{"server": redistest.Start(t).Addr, "cluster": redistest.StartCluster(t, 3, 0).Addrs()[0]} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			proxy := redistest.NewProxy(t, addr)
			proxy.SetSilent(true)
			in, input := io.Pipe()
			var stderr redistest.Buffer
			status := make(chan int, 1)
			go func() {
				c := shell{TB: t, url: "redis://" + proxy.Addr}.console(in, io.Discard, &stderr)
				status <- c.run(t.Context(), []string{"pipe", "--name", "api", "--timeout", "1s"})
				in.Close()
			}()
			io.WriteString(input, "early\n")
			awaitText(t, &stderr, `"msg":"early"`)
			proxy.SetSilent(false)
			proxy.CutAll()
			awaitText(t, &stderr, "recovered")
			io.WriteString(input, "late\n")
			input.Close()
			check(t, 0, <-status)
			check(t, []string{"early", "late"}, messages(t, shell{TB: t, url: "redis://" + addr}.output("tail", "--json")))
		})
	}
}

func TestPipePassesItsFlagsToTheHandler(t *testing.T) {
	server, client := redistest.Mini(t)
	sh := shell{TB: t, url: "redis://" + server.Addr()}
	const input = `ERROR failed
java.io.IOException: closed
	at com.shop.Net.dial(Net.java:9)
<11>Mar  4 12:00:00 web-2 shop[1]: {"time":"NOW","level":"error","msg":"failed","error":{"message":"refused"}}
one
two
three`
	flags := strings.Fields("pipe --name api --prefix shop: --origin web-1 --limit 2 --retention 30d")
	check(t, result{}, sh.feed(strings.Replace(input, "NOW", time.Now().Format(time.RFC3339), 1), flags...))
	check(t, 2, client.LLen(t.Context(), "shop:recent:api:info").Val())
	check(t, 30, int(server.TTL("shop:recent:api:info").Hours()/24))

	ranking, err := redislog.NewReader(client).WithPrefix("shop:").Common(t.Context(), redislog.Query{Level: slog.LevelError})
	if err != nil {
		t.Fatal(err)
	}
	origins := make(map[string]string)
	for _, cause := range ranking.Messages[0].Causes {
		origins[cause.Text] = cause.Origins[0].Name
	}
	check(t, map[string]string{"java.io.IOException: closed": "web-1", "refused": "web-2"}, origins)

	for _, bad := range []string{"--limit=0", "--limit=1001", "--retention=59m", "--retention=7"} {
		checkFailure(t, sh.run("pipe", "--name", "api", bad), exitUsage, "want a")
	}
}

func TestTeeCopiesAtOnceAndOutlivesItsReader(t *testing.T) {
	sh, _ := newShell(t)
	cmd := sh.process("pipe", "--name", "api", "--tee")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	const first = "\x1b[1mone\x1b[0m\r\n\xff\n\nunfinish"
	io.WriteString(in, first)
	copied := make([]byte, len(first))
	io.ReadFull(out, copied)
	check(t, first, string(copied))
	out.Close()
	io.WriteString(in, "ed\nlast\n")
	in.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	check(t, []string{"one", "\ufffd", "unfinished", "last"}, messages(t, sh.output("tail", "--json")))
}

func TestTeePrintsNoticesAndNoSecondCopy(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	server.Kill()
	in, input := io.Pipe()
	var stdout, stderr redistest.Buffer
	go func() {
		defer input.Close()
		io.WriteString(input, "precious\n")
		for stderr.String() == "" && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	c := shell{TB: t, url: "redis://" + server.Addr}.console(in, &stdout, &stderr)
	check(t, exitFailure, c.run(t.Context(), []string{"pipe", "--name", "api", "--tee", "--timeout", "200ms"}))
	check(t, "precious\n", stdout.String())
	// The notice, and the error at the end.
	if text := stderr.String(); strings.Contains(text, "precious") || strings.Count(text, "connection refused") != 2 {
		t.Errorf("got %s", text)
	}
}

func TestPipeFlushesOnSIGTERM(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	sh, client := newShell(t)
	cmd := sh.process("pipe", "--name", "api")
	in, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	io.WriteString(in, "first\n")
	redistest.Eventually(t, "the first line", func() bool { return client.LLen(t.Context(), "recent:api:info").Val() == 1 })
	io.WriteString(in, "second\nunfinished")
	cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	check(t, []string{"first", "second", "unfinished"}, messages(t, sh.output("tail", "--json")))
}
