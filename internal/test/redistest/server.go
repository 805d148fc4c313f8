// Package redistest gives tests and benchmarks their own Redis: single servers,
// Sentinel and Cluster deployments, and a proxy that injects faults. Everything
// listens on loopback and ends with the test that started it.
package redistest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

const (
	loopback   = "127.0.0.1"
	configFile = "redis.conf"
)

// A Server is a Redis process that belongs to one test.
type Server struct {
	Addr string

	tb      testing.TB
	dir     string
	port    string
	args    []string
	process *os.Process
	exited  chan struct{}
}

// Available reports whether there is a server program for [Start] to run.
func Available() bool {
	_, err := program()
	return err == nil
}

func program() (string, error) {
	return exec.LookPath(cmp.Or(os.Getenv("REDIS_SERVER"), "redis-server"))
}

// Start runs $REDIS_SERVER, or redis-server from PATH, without persistence and
// with the given extra arguments, such as "--maxmemory", "1mb". Where there is
// no such program it skips the test, or fails it under CI=true.
func Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	// Redis otherwise waits five seconds before it feeds a new replica.
	return start(tb, "save \"\"\nrepl-diskless-sync-delay 0\n", args...)
}

func start(tb testing.TB, config string, args ...string) *Server {
	tb.Helper()
	path, err := program()
	if err != nil {
		stop := tb.Skipf
		if os.Getenv("CI") == "true" {
			stop = tb.Fatalf
		}
		stop("needs a real Redis: install redis-server or set REDIS_SERVER (%v)", err)
	}
	s := &Server{tb: tb, dir: tb.TempDir(), args: append([]string{path, configFile}, args...)}
	check(tb, os.WriteFile(filepath.Join(s.dir, configFile), []byte(config), 0o600))
	tb.Cleanup(s.Kill)
	for range 20 {
		// This port and its cluster bus, 10000 higher, lie below the ephemeral
		// range, so no outgoing connection takes them between Kill and Restart.
		s.port = strconv.Itoa(10000 + rand.N(10000))
		s.Addr = net.JoinHostPort(loopback, s.port)
		if err = reserve(tb, s.Addr); err != nil {
			continue
		}
		if err = s.launch(); err == nil || !strings.Contains(err.Error(), "already in use") {
			break
		}
	}
	check(tb, err)
	return s
}

// reserve holds the UDP port of addr's number until the test ends. That is a lock among
// processes: no other test's server takes the place of one that has been killed.
func reserve(tb testing.TB, addr string) error {
	lock, err := net.ListenPacket("udp", addr)
	if err == nil {
		tb.Cleanup(func() { lock.Close() })
	}
	return err
}

// launch returns once the process says that it is listening. A reply on the
// port would not prove that: it could come from whoever won a race for it.
func (s *Server) launch() error {
	s.tb.Helper()
	var output Buffer
	cmd := exec.Command(s.args[0], s.args[1:]...)
	cmd.Args = append(cmd.Args, "--bind", loopback, "--port", s.port)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &output, &output
	cmd.SysProcAttr = dieWithParent()

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent whose death kills the child is this thread, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, exited

	var err error
	Eventually(s.tb, "Redis to listen on "+s.Addr, func() bool {
		log := output.String()
		if !s.running() {
			err = fmt.Errorf("%s exited:\n%s", cmd, &output)
		}
		return err != nil || strings.Contains(log, "Server initialized") || strings.Contains(log, "Sentinel ID is")
	})
	return err
}

func (s *Server) running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return true
	}
}

// Client returns a new client with go-redis's default options.
func (s *Server) Client() *redis.Client {
	return closeAtEnd(s.tb, redis.NewClient(&redis.Options{Addr: s.Addr}))
}

// Kill ends the server as a crash would, and waits until it is gone.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.Kill()
		<-s.exited
	}
}

// Restart kills the server if it is running, and starts it again on the same
// port and directory. It does not wait for a saved data set to load.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	check(s.tb, s.launch())
}

// Freeze suspends the server: connections are accepted and nothing is answered.
func (s *Server) Freeze() { s.signal("STOP") }

// Thaw resumes a frozen server.
func (s *Server) Thaw() { s.signal("CONT") }

// signal goes through the shell because package syscall lacks these signals on Windows.
func (s *Server) signal(name string) {
	check(s.tb, exec.Command("sh", "-c", fmt.Sprintf("kill -%s %d", name, s.process.Pid)).Run())
}

// Mini returns an in-process miniredis and a client of it.
func Mini(tb testing.TB) (*miniredis.Miniredis, *redis.Client) {
	tb.Helper()
	mini := miniredis.RunT(tb)
	return mini, closeAtEnd(tb, redis.NewClient(&redis.Options{Addr: mini.Addr()}))
}
