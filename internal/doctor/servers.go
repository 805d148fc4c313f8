package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
)

const (
	scanKeys    = 200_000 // of each shard, for each pattern
	slowEntries = 128     // all that Redis keeps by default
)

var errNoShards = errors.New("no shard is up")

// A server is one shard, and what was seen of it.
type server struct {
	addr string
	node redis.UniversalClient
	db   int // that the client uses; 0 if a wrapper hides it

	refused refusals

	found   []key
	scanned bool // to the end

	before, after info
	elapsed       time.Duration

	slow []slowEntry

	skew      time.Duration // of its clock, ahead of the local one
	skewError time.Duration // the most that skew can be off by
}

// A slowEntry is an entry of the slow log, less its arguments: they can be anyone's secrets.
type slowEntry struct {
	at   time.Time
	took time.Duration
	ours string // the command and its key, if the key is in scope
}

// info is the fields of a reply to INFO, whatever their section.
type info map[string]string

func (s *server) readInfo(ctx context.Context) (info, error) {
	cmd := redis.NewInfoCmd(ctx, "info")
	err := s.refused.tolerate("info", s.node.Process(ctx, cmd))
	fields := make(info)
	for _, section := range cmd.Val() {
		maps.Copy(fields, section)
	}
	return fields, err
}

// sum adds up fields, and reports whether all are there.
func (i info) sum(fields ...string) (total float64, ok bool) {
	for _, field := range fields {
		n, err := strconv.ParseFloat(i[field], 64)
		if err != nil {
			return 0, false
		}
		total += n
	}
	return total, true
}

// findShards lists the shards, with the clock, slow log and keys of each.
func (e *exam) findShards(ctx context.Context) error {
	nodes, err := goredis.Shards(ctx, e.client)
	if err != nil || len(nodes) == 0 {
		return cmp.Or(err, errNoShards)
	}
	for _, node := range nodes {
		s := &server{addr: "server", node: node, refused: refusals{}}
		if c, ok := node.(interface{ Options() *redis.Options }); ok {
			// Under Sentinel, go-redis puts a placeholder for the address.
			s.addr, s.db = strings.Replace(c.Options().Addr, "FailoverClient", "master", 1), c.Options().DB
		}
		e.shards = append(e.shards, s)
	}
	slices.SortFunc(e.shards, func(a, b *server) int { return cmp.Compare(a.addr, b.addr) })
	return goredis.Concurrently(e.shards, func(s *server) error {
		// A refused connection must not pass for the refusal of each check.
		if err := s.node.Ping(ctx).Err(); err != nil && !redis.IsPermissionError(err) {
			return err
		}
		return cmp.Or(s.readSlowLog(ctx, e.scope), s.readClock(ctx), s.scan(ctx, e.scope))
	})
}

// shardOf returns the shard that serves key, or the first if the client will not tell.
func (e *exam) shardOf(ctx context.Context, key string) *server {
	node, _ := goredis.ShardOf(ctx, e.client, key)
	return e.shards[max(slices.IndexFunc(e.shards, func(s *server) bool { return s.node == node }), 0)]
}

func (s *server) scan(ctx context.Context, scope scope) error {
	book, own := scope.Patterns()
	s.scanned = true
	for _, pattern := range [...]string{book, own} {
		names, done, err := goredis.NewScan(pattern).Step(ctx, s.node, scanKeys)
		if s.scanned = s.scanned && done; err != nil {
			return s.refused.tolerate("scan", err)
		}
		for _, name := range names {
			if len(s.found) > maxKeys {
				break
			}
			if k, ok := scope.identify(name); ok {
				s.found = append(s.found, k)
			}
		}
	}
	return nil
}

func (s *server) readSlowLog(ctx context.Context, scope scope) error {
	entries, err := s.node.SlowLogGet(ctx, slowEntries).Result()
	for _, entry := range entries {
		slow := slowEntry{at: entry.Time, took: entry.Duration}
		if len(entry.Args) > 1 {
			if k, ok := scope.identify(entry.Args[1]); ok {
				slow.ours = strings.ToUpper(entry.Args[0]) + " " + k.name
			}
		}
		s.slow = append(s.slow, slow)
	}
	return s.refused.tolerate("slowlog", err)
}

func (s *server) readClock(ctx context.Context) error {
	sent := time.Now()
	remote, err := s.node.Time(ctx).Result()
	if err == nil {
		s.skewError = time.Since(sent) / 2
		s.skew = remote.Sub(sent.Add(s.skewError))
	}
	return s.refused.tolerate("time", err)
}

// watch reads INFO twice, RateWindow apart.
func (s *server) watch(ctx context.Context) (err error) {
	if s.before, err = s.readInfo(ctx); err != nil {
		return err
	}
	start := time.Now()
	select { // even without INFO: the counters of keys need the time too
	case <-time.After(RateWindow):
	case <-ctx.Done():
		return ctx.Err()
	}
	s.after, err = s.readInfo(ctx)
	s.elapsed = time.Since(start)
	return err
}
