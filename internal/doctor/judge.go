package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/redislog/redislog/internal/goredis"
)

// The outcomes of a check.
const (
	statusOK      = "ok"
	statusProblem = "problem"
	statusSkipped = "skipped"
)

// A Finding is what one check saw of one subject.
type Finding struct{ Status, Check, Subject, Seen, Remedy string }

func fine(format string, args ...any) Finding {
	return Finding{Status: statusOK, Seen: fmt.Sprintf(format, args...)}
}

func problem(seen, remedy string) Finding {
	return Finding{Status: statusProblem, Seen: seen, Remedy: remedy}
}

func skipped(seen, remedy string) Finding {
	return Finding{Status: statusSkipped, Seen: seen, Remedy: remedy}
}

// problemIf returns f as a problem if bad, and otherwise as it is.
func (f Finding) problemIf(bad bool, remedy string) Finding {
	if bad {
		return problem(f.Seen, remedy)
	}
	return f
}

// needs returns f, unless Redis has refused one of the commands that it rests on.
func (f Finding) needs(refused refusals, commands ...string) Finding {
	for _, command := range commands {
		if err := refused[command]; err != nil {
			return skipped("Redis refused: "+goredis.WithoutArgs(err).Error(), "Use an account that may run this command, if the server has it: docs/doctor.md gives the ACL.")
		}
	}
	return f
}

func (f Finding) of(check, subject string) Finding {
	f.Check, f.Subject = check, subject
	return f
}

// judge returns the findings of keys, then of each shard, then of their balance.
func (s *sample) judge() []Finding {
	findings := s.keyFindings()
	for _, shard := range s.shards {
		findings = append(findings, s.shardFindings(shard)...)
	}
	return append(findings, balance(s.shards).of("balance", ""))
}

// key returns what was seen of the key called name, which is nothing if it is missing.
func (s *sample) key(name string) key {
	if i, ok := slices.BinarySearchFunc(s.keys, name, func(k *key, name string) int { return cmp.Compare(k.name, name) }); ok {
		return *s.keys[i]
	}
	return key{}
}

// nowAt returns the time by the clock of a shard, or the local one if it will not tell.
func (s *sample) nowAt(shard *server) time.Time { return s.now.Add(shard.skew) }

func size[N int64 | float64](bytes N) string {
	switch n := float64(bytes); {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", n/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", n/1e6)
	default:
		return fmt.Sprintf("%.1f KB", n/1e3)
	}
}
