package doctor

import (
	"fmt"
	"time"

	"github.com/redislog/redislog/internal/goredis"
)

// A Status is the outcome of a check.
type Status string

const (
	statusOK      Status = "ok"
	statusProblem Status = "problem"
	statusSkipped Status = "skipped"
)

// A Check is the name of a check.
type Check string

const (
	checkScan         Check = "scan"
	checkType         Check = "type"
	checkTTL          Check = "ttl"
	checkElementSize  Check = "element-size"
	checkElementCount Check = "element-count"
	checkFullSet      Check = "full-set"
	checkFutureStart  Check = "future-start"
	checkDatabase     Check = "database"
	checkMemory       Check = "memory"
	checkCPU          Check = "cpu"
	checkCommands     Check = "commands"
	checkSlowLog      Check = "slowlog"
	checkLargest      Check = "largest"
	checkBusiest      Check = "busiest"
	checkClock        Check = "clock"
	checkBalance      Check = "balance"
)

// A Finding is what one check saw of one subject.
type Finding struct {
	Status                Status
	Check                 Check
	Subject, Seen, Remedy string
}

// A verdict is a finding without its check and subject.
type verdict struct {
	status       Status
	seen, remedy string
}

func fine(format string, args ...any) verdict {
	return verdict{status: statusOK, seen: fmt.Sprintf(format, args...)}
}

// problemIf returns v as a problem if bad, and otherwise as it is.
func (v verdict) problemIf(bad bool, remedy string) verdict {
	if bad {
		return verdict{statusProblem, v.seen, remedy}
	}
	return v
}

func refusal(err error) verdict {
	return verdict{statusSkipped, "Redis refused: " + goredis.WithoutArgs(err).Error(), "Use an account that may run this command, if the server has it: docs/doctor.md gives the ACL."}
}

func (v verdict) of(check Check, subject string) Finding {
	return Finding{v.status, check, subject, v.seen, v.remedy}
}

// A judgement is a sample, arranged for looking up.
type judgement struct {
	*sample
	byName map[string]key // the keys of the right type
	skews  map[string]time.Duration
}

// judge returns the findings for s: those of keys, then of each shard, then of their balance.
func judge(s *sample) []Finding {
	j := judgement{s, make(map[string]key), make(map[string]time.Duration)}
	for _, k := range s.rightlyTyped() {
		j.byName[k.name] = *k
	}
	for _, shard := range s.shards {
		j.skews[shard.addr] = shard.skew
	}
	findings := j.keyFindings()
	for _, shard := range s.shards {
		findings = append(findings, j.shardFindings(shard)...)
	}
	return append(findings, balance(s.shards).of(checkBalance, ""))
}

// nowAt returns the time by the clock of a shard, or the local one if it will not tell.
func (j judgement) nowAt(shard string) time.Time { return j.now.Add(j.skews[shard]) }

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
