package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redislog/redislog/internal/schema"
)

const (
	maxMemoryShare = 0.8
	maxCPUShare    = 0.2
	maxCommands    = 120_000    // a second
	maxKeyBytes    = 16_000_000 // above the most that a handler can put in a key
	maxSkew        = 5 * time.Second

	slowCommand = 10 * time.Millisecond // Redis's default; a server may log faster ones
	slowWindow  = 15 * time.Minute

	// A shard is out of balance at this multiple of the others' mean, if it leads
	// by enough to matter: one name's keys are all on one shard by design.
	maxImbalance   = 2
	minCommandLead = 30_000
	minMemoryLead  = 500_000_000

	ranked = 3 // largest and busiest keys of a shard
)

func (s *sample) shardFindings(shard *server) []Finding {
	keys := slices.DeleteFunc(s.rightlyTyped(), func(k *key) bool { return k.shard != shard })
	return []Finding{
		shard.coverage().of("scan", shard.addr),
		shard.database().of("database", shard.addr),
		shard.memory().of("memory", shard.addr),
		shard.cpu().of("cpu", shard.addr),
		shard.commands().of("commands", shard.addr),
		shard.slowLog(s.nowAt(shard)).needs(shard.refused, "slowlog").of("slowlog", shard.addr),
		largest(keys).needs(s.refused, "type", "memory").of("largest", shard.addr),
		s.busiest(keys).needs(s.refused, "type", "getrange", "zcard", "zrange").of("busiest", shard.addr),
		shard.clock().needs(shard.refused, "time").of("clock", shard.addr),
	}
}

func (s *server) coverage() Finding {
	if s.scanned {
		return fine("every key was scanned")
	}
	f := skipped("too many keys to scan them all", "Give the names that the book's code writes: their keys are looked up directly.").needs(s.refused, "scan")
	f.Seen += "; markers, and names that were neither given nor in the index, may have been missed"
	return f
}

// withoutInfo is the finding of a check that INFO has not given what it needs.
func (s *server) withoutInfo() Finding {
	return skipped("INFO lacks the figures, or they were reset between two readings", "Check again, or use the server's own monitoring.").needs(s.refused, "info")
}

func (s *server) database() Finding {
	if s.db > 0 {
		return problem(fmt.Sprintf("the client uses database %d", s.db),
			"Use database 0, and keep applications apart by name: databases share one thread and one memory limit, and a Redis Cluster has no others.")
	}
	var others []string
	for _, field := range slices.Sorted(maps.Keys(s.after)) {
		if n, ok := strings.CutPrefix(field, "db"); ok {
			if db, _ := strconv.Atoi(n); db > 0 {
				others = append(others, n)
			}
		}
	}
	switch {
	case len(others) > 0:
		return problem("there are keys in database "+strings.Join(others, ", "),
			"Move them to database 0 or to a server of their own: databases share one thread and one memory limit. Logs that are written there were not checked.")
	case s.after["redis_version"] == "":
		return s.withoutInfo()
	}
	return fine("no database but 0 has keys")
}

func (s *server) memory() Finding {
	used, ok := s.after.sum("used_memory")
	limit, hasLimit := s.after.sum("maxmemory")
	if !ok || !hasLimit {
		return s.withoutInfo()
	}
	if limit == 0 {
		return fine("%s used, and no maxmemory", size(used))
	}
	buffers, _ := s.after.sum("mem_not_counted_for_evict")
	used -= buffers
	policy, atLimit := s.after["maxmemory_policy"], "evicts keys, logs among them"
	switch {
	case policy == "noeviction":
		atLimit = "refuses writes, and lines go to the fallback"
	case strings.HasPrefix(policy, "volatile-"):
		atLimit = "evicts only keys with a TTL, as all logs have"
	}
	return fine("%s of %s used (%.0f%%), policy %s", size(used), size(limit), 100*used/limit, policy).problemIf(used > maxMemoryShare*limit,
		"At the limit this policy "+atLimit+". Raise maxmemory or free memory; WithRetention and WithRecentLimit shrink the logs.")
}

// rate returns how fast the sum of fields rose, a second.
func (s *server) rate(fields ...string) (perSecond float64, ok bool) {
	before, hadBefore := s.before.sum(fields...)
	after, hasAfter := s.after.sum(fields...)
	if !hadBefore || !hasAfter || after < before || s.before["run_id"] != s.after["run_id"] {
		return 0, false
	}
	return (after - before) / s.elapsed.Seconds(), true
}

func (s *server) commandRate() (float64, bool) { return s.rate("total_commands_processed") }

func (s *server) cpu() Finding {
	share, ok := s.rate("used_cpu_sys", "used_cpu_user")
	if !ok {
		return s.withoutInfo()
	}
	return fine("%.0f%% of a core", 100*share).problemIf(share > maxCPUShare,
		"Over 20% is worth a look: INFO commandstats shows where the time goes. If it goes to logging, use WithBuffering or raise WithLevel.")
}

func (s *server) commands() Finding {
	rate, ok := s.commandRate()
	if !ok {
		return s.withoutInfo()
	}
	return fine("%.0f commands a second", rate).problemIf(rate > maxCommands,
		"Over 120,000 is near all that a shard can do: add shards or move load away. If it is logging, WithBuffering sends far fewer commands.")
}

func (s *server) slowLog(now time.Time) Finding {
	var ours, others []slowEntry
	for _, e := range s.slow {
		switch {
		case now.Sub(e.at) > slowWindow || e.took < slowCommand:
		case e.ours != "":
			ours = append(ours, e)
		default:
			others = append(others, e)
		}
	}
	slowest := func(entries []slowEntry) slowEntry {
		e := slices.MaxFunc(entries, func(a, b slowEntry) int { return cmp.Compare(a.took, b.took) })
		e.took = e.took.Round(time.Millisecond)
		return e
	}
	f := fine("slow commands in the last %.0f minutes: %d on our keys", slowWindow.Minutes(), len(ours))
	if len(ours) > 0 {
		e := slowest(ours)
		f.Seen += fmt.Sprintf(" (up to %v, for %s)", e.took, e.ours)
	}
	if len(others) > 0 {
		f.Seen += fmt.Sprintf(", %d others (up to %v)", len(others), slowest(others).took)
	}
	return f.problemIf(len(ours) > 0,
		"SLOWLOG GET names the client. Trim the key if it is large, and read it in bounded ranges; if it is small, the server is short of CPU or swapping.")
}

func largest(keys []*key) Finding {
	if len(keys) == 0 {
		return fine("none of our keys is here")
	}
	keys = top(keys, func(a, b *key) int { return cmp.Compare(b.bytes, a.bytes) })
	var parts []string
	for _, k := range keys {
		parts = append(parts, k.name+" "+size(k.bytes))
	}
	return fine("%s", strings.Join(parts, ", ")).problemIf(keys[0].bytes > maxKeyBytes,
		"No handler makes a key of over 16 MB. UNLINK it, and have its writer keep to 1,000 elements of 10 KB.")
}

// busiest ranks by the records logged while the doctor watched, and then by
// this hour's, which are all that the book's code keeps.
func (s *sample) busiest(keys []*key) Finding {
	type load struct {
		name           string
		rate, thisHour float64
	}
	var loads []load
	for _, k := range keys {
		if k.tally == "" {
			continue
		}
		l := load{name: k.name, rate: s.key(k.tally).rate}
		if schema.ParseHour(s.key(k.slot.Label).head) == schema.HourOf(s.nowAt(k.shard)) {
			l.thisHour = k.total
		}
		if l.rate > 0 || l.thisHour > 0 {
			loads = append(loads, l)
		}
	}
	var parts []string
	for _, l := range top(loads, func(a, b load) int { return cmp.Or(cmp.Compare(b.rate, a.rate), cmp.Compare(b.thisHour, a.thisHour)) }) {
		part := fmt.Sprintf("%s %.0f this hour", l.name, l.thisHour)
		if l.rate > 0 {
			part += fmt.Sprintf(" (%.0f a second now)", l.rate)
		}
		parts = append(parts, part)
	}
	return fine("%s", cmp.Or(strings.Join(parts, ", "), "nothing was logged here this hour"))
}

func top[T any](all []T, order func(a, b T) int) []T {
	return slices.SortedStableFunc(slices.Values(all), order)[:min(len(all), ranked)]
}

func (s *server) clock() Finding {
	direction := "ahead of"
	if s.skew < 0 {
		direction = "behind"
	}
	return fine("%v %s this machine", s.skew.Abs().Round(time.Millisecond), direction).problemIf(s.skew.Abs()-s.skewError > maxSkew,
		"Synchronise the clocks of Redis, this machine and the writers (NTP): records near the turn of an hour are counted in the wrong one.")
}

func balance(shards []*server) Finding {
	if len(shards) == 1 {
		return fine("there is one shard")
	}
	var rates, memory []float64
	for _, s := range shards {
		rate, hasRate := s.commandRate()
		used, hasUsed := s.after.sum("used_memory")
		if !hasRate || !hasUsed {
			return s.withoutInfo()
		}
		rates, memory = append(rates, rate), append(memory, used)
	}
	hot, otherRate, tooHot := lead(rates, minCommandLead)
	big, otherMemory, tooBig := lead(memory, minMemoryLead)
	return fine("%s runs %.0f commands a second, the others %.0f on average; %s holds %s, the others %s",
		shards[hot].addr, rates[hot], otherRate, shards[big].addr, size(memory[big]), size(otherMemory),
	).problemIf(tooHot || tooBig,
		"See that shard's busiest and largest keys. A name lives on one shard: split a busy one (WithName) or use WithBuffering. If the load is not ours, reshard.")
}

// lead returns which of values is highest, the mean of the rest, and whether it is too far ahead of that.
func lead(values []float64, minLead float64) (leader int, rest float64, tooFar bool) {
	highest := slices.Max(values)
	leader = slices.Index(values, highest)
	for i, v := range values {
		if i != leader {
			rest += v / float64(len(values)-1)
		}
	}
	return leader, rest, highest > maxImbalance*rest && highest-rest > minLead
}
