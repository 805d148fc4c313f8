package redistest

import (
	"bufio"
	"net"
	"sync/atomic"
	"time"
)

// A link is one client's connection through the proxy to the server.
type link struct {
	client   net.Conn
	server   *net.TCPConn
	muted    atomic.Bool // replies are discarded
	trigger  atomic.Pointer[trigger]
	finished chan struct{} // closed when the server has no more to say
}

// A trigger runs once a link has had so many replies, or has ended.
type trigger struct {
	replies int
	run     func()
}

// relayReplies passes replies to the client until the server hangs up.
func (l *link) relayReplies() {
	defer close(l.finished)
	defer l.client.Close()
	defer l.server.Close()
	r, w := bufio.NewReaderSize(l.server, clientBuffer), bufio.NewWriterSize(l.client, clientBuffer)
	var f frame
	for replies := 0; f.read(r) == nil; f.raw, f.strings = f.raw[:0], f.strings[:0] {
		if f.raw[0] != '>' { // a push answers no command
			replies++
		}
		if t := l.trigger.Load(); t != nil && replies >= t.replies {
			l.fire()
		}
		if l.muted.Load() {
			continue
		}
		w.Write(f.raw)
		if r.Buffered() == 0 {
			w.Flush()
		}
	}
}

func (l *link) fire() {
	if t := l.trigger.Swap(nil); t != nil {
		t.run()
	}
}

// finish sends the last bytes and returns when the server has acted on them,
// which it shows by hanging up. The client hears none of it and is cut.
func (l *link) finish(last []byte) {
	l.muted.Store(true)
	l.server.Write(last)
	l.server.CloseWrite()
	<-l.finished
}

// sendsMore reports whether the client, read through r, sends anything in the next moment.
func (l *link) sendsMore(r *bufio.Reader) bool {
	l.client.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	defer l.client.SetReadDeadline(time.Time{})
	_, err := r.Peek(1)
	return err == nil
}
