package redistest

import (
	"strconv"

	"github.com/redis/go-redis/v9"
)

// A node is a server in a deployment, with the client that administers it.
type node struct {
	*Server
	admin *redis.Client
}

func newNode(s *Server) *node { return &node{s, s.Client()} }

// do runs a command that must succeed.
func (n *node) do(args ...any) *redis.Cmd {
	n.tb.Helper()
	cmd := n.admin.Do(n.tb.Context(), args...)
	if cmd.Err() != nil {
		n.tb.Fatalf("%s: %v", n.Addr, cmd)
	}
	return cmd
}

// replication returns a field of INFO replication, or "" if there is no answer.
func (n *node) replication(field string) string {
	return n.admin.InfoMap(n.tb.Context(), "replication").Item("Replication", field)
}

func (n *node) offset() int {
	offset, _ := strconv.Atoi(n.replication("master_repl_offset"))
	return offset
}

func (n *node) follows(master *node) bool {
	return n.running() && n.replication("master_port") == master.port
}

// awaitSync returns when n has all that master had at the time of the call.
func (n *node) awaitSync(master *node) {
	n.tb.Helper()
	offset := master.offset()
	Eventually(n.tb, n.Addr+" to catch up with "+master.Addr, func() bool {
		return n.follows(master) && n.replication("master_link_status") == "up" && n.offset() >= offset
	})
}
