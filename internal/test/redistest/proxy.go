package redistest

import (
	"bufio"
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Proxy stands between clients and a server, to watch, slow or break their
// traffic. Its methods are safe for concurrent use.
type Proxy struct {
	Addr string

	tb      testing.TB
	target  string
	workers sync.WaitGroup

	silent                                 atomic.Bool
	delay, roundTrips, faults, undelivered atomic.Int64

	mu        sync.Mutex
	clients   map[net.Conn]struct{}
	recording bool
	commands  [][]string
	nextFault func() Fault
	held      map[Fault][]func()
}

// NewProxy starts a proxy to the server at the address target.
func NewProxy(tb testing.TB, target string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	check(tb, err)
	p := &Proxy{
		Addr:    listener.Addr().String(),
		tb:      tb,
		target:  target,
		clients: map[net.Conn]struct{}{},
		held:    map[Fault][]func(){},
	}
	// Not tb.Context, which ends before the cleanups that may still flush through the proxy.
	ctx, cancel := context.WithCancel(context.Background())
	tb.Cleanup(func() {
		listener.Close()
		cancel()
		p.workers.Wait()
	})
	p.workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.workers.Go(func() { p.serve(ctx, client) })
		}
	})
	return p
}

// SetDelay adds d to each round trip, however many commands it carries.
func (p *Proxy) SetDelay(d time.Duration) { p.delay.Store(int64(d)) }

// SetSilent makes the proxy accept connections and discard what they send. A
// connection that has lost a request stays silent for good, as its replies
// could no longer line up; [Proxy.CutAll] ends such connections.
func (p *Proxy) SetSilent(silent bool) { p.silent.Store(silent) }

// CutAll closes every client's connection. New ones are still accepted.
func (p *Proxy) CutAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for client := range p.clients {
		client.Close()
	}
}

// Record starts a new recording of commands.
func (p *Proxy) Record() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recording, p.commands = true, nil
}

// Commands returns the commands sent since [Proxy.Record], delivered or not,
// as the clients spelled them: go-redis uses lower case.
func (p *Proxy) Commands() [][]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.commands)
}

// RoundTrips returns the number of pipelines and lone commands sent so far,
// those of each connection's handshake included.
func (p *Proxy) RoundTrips() int { return int(p.roundTrips.Load()) }

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer p.track(client)()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	if p.silent.Load() {
		io.Copy(io.Discard, client)
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	l := &link{client: client, server: server.(*net.TCPConn), finished: make(chan struct{})}
	p.workers.Go(func() {
		defer context.AfterFunc(ctx, func() { server.Close() })()
		l.relayReplies()
	})
	p.relayRequests(ctx, l)
}

// track makes a client known to CutAll, and returns a function that closes and forgets it.
func (p *Proxy) track(client net.Conn) func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients[client] = struct{}{}
	return func() {
		client.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.clients, client)
	}
}

func (p *Proxy) relayRequests(ctx context.Context, l *link) {
	defer l.fire() // the server may never answer
	r := bufio.NewReaderSize(l.client, clientBuffer)
	for sent := 0; ; {
		pipe, err := readPipeline(r, func() bool { return l.sendsMore(r) })
		if err != nil {
			l.finish(nil)
			return
		}
		sent += len(pipe.commands)
		p.observe(pipe)
		if p.silent.Load() || l.muted.Load() {
			l.muted.Store(true)
			continue
		}
		pause(ctx, time.Duration(p.delay.Load()))
		if pipe.execEnd == 0 {
			l.server.Write(pipe.raw)
		} else if !p.transact(l, pipe, sent) {
			return
		}
	}
}

func (p *Proxy) observe(pipe pipeline) {
	p.roundTrips.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.recording {
		p.commands = append(p.commands, pipe.commands...)
	}
}

// pause waits for d. The precise sleep cannot be cancelled, so it takes only the last stretch.
func pause(ctx context.Context, d time.Duration) {
	const precise = 2 * time.Millisecond
	end := time.Now().Add(d)
	if d > precise {
		select {
		case <-time.After(d - precise):
		case <-ctx.Done():
			return
		}
	}
	sleepUntil(end)
}
