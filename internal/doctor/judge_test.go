package doctor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/schema"
)

var now = time.Date(2027, 1, 2, 15, 30, 0, 0, time.UTC)

// A fixture is a healthy sample of two idle shards, with its parts at hand.
type fixture struct {
	sample
	a, b                      *server
	list, set, start, counter *key
}

func newFixture() *fixture {
	idle := func(addr string) *server {
		i := info{
			"redis_version": "7.0.15", "run_id": addr, "db0": "keys=4", "used_memory": "1000000", "maxmemory": "0",
			"maxmemory_policy": "noeviction", "used_cpu_sys": "0", "used_cpu_user": "0", "total_commands_processed": "0",
		}
		return &server{addr: addr, before: i, after: maps.Clone(i), elapsed: 2 * time.Second, scanned: true, refused: refusals{}}
	}
	f := &fixture{
		a: idle("a"), b: idle("b"),
		list:    &key{name: "list", role: recent, elements: 1000, longest: 10_000, bytes: 10_500_000},
		set:     &key{name: "set", role: counts, elements: 999, bytes: 2000, total: 5000, slot: schema.Slot{Label: "start", Ledger: "ledger"}, tally: "n"},
		start:   &key{name: "start", role: label, head: "2027-01-02T15:00:00"},
		counter: &key{name: "n", role: counter, head: "5000"},
	}
	f.sample = sample{now: now, shards: []*server{f.a, f.b}, refused: refusals{}}
	f.add(f.list, f.set, f.start, f.counter)
	return f
}

func (f *fixture) add(keys ...*key) {
	for _, k := range keys {
		k.shard, k.redisType = f.a, k.role.redisType()
	}
	f.keys = append(f.keys, keys...)
	slices.SortFunc(f.keys, func(a, b *key) int { return strings.Compare(a.name, b.name) })
}

func (f *fixture) addLedger(h schema.Hour) {
	f.add(&key{name: "ledger", role: ledger, head: string(schema.Ledger{Hour: h}.Encode())})
}

func TestJudge(t *testing.T) {
	denied := errors.New("NOPERM")
	memory := func(used, policy string) func(*fixture) {
		return func(f *fixture) {
			maps.Copy(f.a.after, info{"maxmemory": "1000000", "used_memory": used, "maxmemory_policy": policy})
		}
	}
	commands := func(a, b string) func(*fixture) {
		return func(f *fixture) {
			f.a.after["total_commands_processed"], f.b.after["total_commands_processed"] = a, b
		}
	}
	slow := func(age, took time.Duration, ours string) func(*fixture) {
		return func(f *fixture) { f.a.slow = []slowEntry{{now.Add(-age), took, ours}} }
	}
	for _, c := range []struct {
		name   string
		change func(*fixture)
		want   string // the findings that are not ok
		says   string // in some finding
	}{
		{"at every limit", func(*fixture) {}, "", "list 10.5 MB, set 2.0 KB"},
		{"no keys", func(f *fixture) { f.keys = nil }, "", "none of our keys"},
		{"no TTL", func(f *fixture) { f.list.noTTL = true }, "problem ttl list", "EXPIRE"},
		{"someone else's key gets one finding", func(f *fixture) { f.list.redisType, f.list.noTTL = "hash", true }, "problem type list", "is a hash, not a list"},
		{"a counter of text", func(f *fixture) { f.counter.head = "x" }, "problem type n", "not a number"},
		{"a long element", func(f *fixture) { f.list.longest++ }, "problem element-size list", "10001 bytes"},
		{"a long list", func(f *fixture) { f.list.elements, f.list.unread = 1001, true }, "skipped element-size list; problem element-count list", "LTRIM"},
		{"a huge key", func(f *fixture) { f.list.bytes, f.list.longest, f.list.unread = 1e9, 0, true }, "problem element-size list; problem largest a", "average 1.0 MB"},
		{"the budget is spent", func(f *fixture) { f.list.unread = true }, "skipped element-size list", "100.0 MB"},
		{"a set at its cap", func(f *fixture) { f.set.elements = 1000 }, "problem full-set set", "MaskVariables"},
		{"a pruned set", func(f *fixture) { f.set.elements = 800; f.addLedger(schema.HourOf(now)) }, "problem full-set set", "lower bounds"},
		{"another hour's ledger", func(f *fixture) { f.addLedger(schema.HourOf(now) - 1) }, "", ""},
		{"the next hour", func(f *fixture) { f.start.head = "2027-01-02T16:00:00" }, "problem future-start start", "15:30:00 UTC"},
		{"the next hour, a second early", func(f *fixture) { f.start.head, f.now = "2027-01-02T16:00:00", now.Add(1799*time.Second) }, "", ""},
		{"the next hour, by a slow local clock", func(f *fixture) { f.start.head, f.a.skew = "2027-01-02T16:00:00", time.Hour }, "problem clock a", "1h0m0s ahead"},
		{"a malformed hour", func(f *fixture) { f.start.head = "soon" }, "problem future-start start", "does not hold an hour"},
		{"old counts are not busy", func(f *fixture) { f.start.head = "2026-01-02T15:00:00" }, "", "busiest a nothing was logged"},
		{"a busy key", func(f *fixture) { f.counter.rate = 1e6 }, "", "set 5000 this hour (1000000 a second now)"},
		{"a check is denied", func(f *fixture) { f.refused["ttl"] = denied }, "skipped ttl", "NOPERM"},
		{"too many of our keys", func(f *fixture) { f.tooMany = true }, "skipped scan", "only 50000"},
		{"too many keys", func(f *fixture) { f.b.scanned = false }, "skipped scan b", "may have been missed"},

		{"the client's database", func(f *fixture) { f.a.db = 3 }, "problem database a", "uses database 3"},
		{"another database", func(f *fixture) { f.a.after["db12"] = "keys=1" }, "problem database a", "in database 12"},
		{"memory at the threshold", memory("800000", "noeviction"), "", "(80%), policy noeviction"},
		{"memory, noeviction", memory("810000", "noeviction"), "problem memory a", "refuses writes"},
		{"memory, volatile", memory("810000", "volatile-lru"), "problem memory a", "keys with a TTL"},
		{"memory, allkeys", memory("810000", "allkeys-lfu"), "problem memory a", "logs among them"},
		{"CPU at the threshold", func(f *fixture) { f.a.after["used_cpu_user"] = "0.4" }, "", "20% of a core"},
		{"CPU", func(f *fixture) { maps.Copy(f.a.after, info{"used_cpu_user": "0.3", "used_cpu_sys": "0.2"}) }, "problem cpu a", "25% of a core"},
		{"commands", commands("240002", "240000"), "problem commands a", "120001 commands"},
		{"one name on a cluster", commands("40000", "2"), "", "a runs 20000"},
		{"a hot shard", commands("2", "100000"), "problem balance", "b runs 50000"},
		{"a heavy shard", func(f *fixture) { f.b.after["used_memory"] = "2000000000" }, "problem balance", "b holds 2.0 GB"},
		{"a restart", func(f *fixture) { f.a.after["run_id"] = "new" }, "skipped cpu a; skipped commands a; skipped balance", "reset"},
		{"our slow command", slow(time.Minute, time.Second, "SORT list"), "problem slowlog a", "1s, for SORT list"},
		{"an old slow command", slow(time.Hour, time.Second, "SORT list"), "", ""},
		{"a fast command in the slow log", slow(time.Minute, time.Millisecond, "LPUSH list"), "", ""},
		{"someone else's slow command", slow(time.Minute, time.Second, ""), "", "1 others (up to 1s)"},
		{"a slow clock", func(f *fixture) { f.b.skew = -6 * time.Second }, "problem clock b", "6s behind"},
		{"a slow reply is not skew", func(f *fixture) { f.b.skew, f.b.skewError = 6*time.Second, 6*time.Second }, "", ""},
		{"no INFO", func(f *fixture) { f.b.before, f.b.after, f.b.refused["info"] = nil, nil, denied },
			"skipped database b; skipped memory b; skipped cpu b; skipped commands b; skipped balance", "NOPERM"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture()
			c.change(f)
			var notOK []string
			var text strings.Builder
			for _, found := range f.judge() {
				fmt.Fprintln(&text, found.Check, found.Subject, found.Seen, found.Remedy)
				if found.Seen == "" || (found.Remedy == "") != (found.Status == statusOK) {
					t.Errorf("%+v: want what was seen, and a remedy unless it is ok", found)
				}
				if found.Status != statusOK {
					notOK = append(notOK, strings.TrimSpace(fmt.Sprint(found.Status, " ", found.Check, " ", found.Subject)))
				}
			}
			if diff := cmp.Diff(c.want, strings.Join(notOK, "; ")); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			if !strings.Contains(text.String(), c.says) {
				t.Errorf("no finding says %q:\n%s", c.says, &text)
			}
		})
	}
}

func TestManyFaultsAreSummedUp(t *testing.T) {
	f := newFixture()
	for i := range 500 {
		f.add(&key{name: fmt.Sprint(i), noTTL: true})
	}
	var seen []string
	for _, found := range f.judge() {
		if found.Status == statusProblem {
			seen = append(seen, found.Seen)
		}
	}
	if diff := cmp.Diff([]string{"never expires", "and 480 more keys"}, seen[maxListed-1:]); diff != "" {
		t.Errorf("the last problems (-want +got):\n%s", diff)
	}
}
