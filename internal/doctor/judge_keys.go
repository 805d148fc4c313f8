package doctor

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redislog/redislog/internal/schema"
)

// maxListed is how many keys one check lists with one status.
const maxListed = 20

const remedyNarrow = "Check one name at a time."

func (s *sample) keyFindings() (findings []Finding) {
	if s.tooMany {
		findings = append(findings, skipped(fmt.Sprintf("only %d of our keys were checked", maxKeys), remedyNarrow).of("scan", ""))
	}
	ours := s.rightlyTyped()
	for _, c := range []struct {
		check  string
		keys   []*key
		judge  func(*key) Finding
		passed string
		needs  string // commands
	}{
		{"type", s.keys, keyType, "no key has the wrong type", "type"},
		{"ttl", ours, ttl, "no key lacks a TTL", "type ttl"},
		{"element-size", ours, elementSize, "no element is over 10 KB", "type strlen llen zcard lrange zrange"},
		{"element-count", ours, elementCount, "no key has over 1,000 elements", "type llen zcard"},
		{"full-set", ours, s.fullSet, "no common set is full", "type getrange zcard"},
		{"future-start", ours, s.futureStart, "no hour is in the future", "type getrange"},
	} {
		found := list(c.check, c.keys, c.judge)
		overall := fine("%s (%d checked)", c.passed, len(c.keys)).needs(s.refused, strings.Fields(c.needs)...)
		if findings = append(findings, found...); len(found) == 0 || overall.Status == statusSkipped {
			findings = append(findings, overall.of(c.check, ""))
		}
	}
	return findings
}

// list returns the problems among keys and then the skips, with those past maxListed summed up.
func list(check string, keys []*key, judge func(*key) Finding) []Finding {
	byStatus := make(map[string][]Finding)
	for _, k := range keys {
		if f := judge(k); f.Status != statusOK {
			byStatus[f.Status] = append(byStatus[f.Status], f.of(check, k.name))
		}
	}
	var findings []Finding
	for _, status := range [...]string{statusProblem, statusSkipped} {
		some := byStatus[status]
		if more := len(some) - maxListed; more > 1 {
			some = append(some[:maxListed], Finding{status, check, "", fmt.Sprintf("and %d more keys", more), "As above. To list them, check one name at a time."})
		}
		findings = append(findings, some...)
	}
	return findings
}

var passed = Finding{Status: statusOK}

func keyType(k *key) Finding {
	const remedy = "Handlers leave this key alone, and cannot store what belongs in it. Rename or UNLINK it, or log under another name (WithName)."
	if k.role == counter && k.head != "" {
		_, err := strconv.ParseInt(k.head, 10, 64)
		return fine("is not a number").problemIf(err != nil, remedy)
	}
	return fine("is a %s, not a %s", k.redisType, k.role.redisType()).problemIf(k.wrongType(), remedy)
}

func ttl(k *key) Finding {
	return fine("never expires").problemIf(k.noTTL,
		"Give it a TTL (EXPIRE with 604800 is 7 days), or UNLINK it. If the book's code writes it, have that call EXPIRE too.")
}

func elementSize(k *key) Finding {
	const remedy = "Handlers cut what they store, so another writer put it there. Have that cut at 10,000 bytes, and remove the element or UNLINK the key."
	switch {
	case k.longest > schema.MaxLineBytes:
		return problem(fmt.Sprintf("holds an element of %d bytes, over the limit of %d", k.longest, schema.MaxLineBytes), remedy)
	case !k.unread:
		return passed
	case k.bytes > maxKeyBytes && k.bytes/k.elements > 2*schema.MaxLineBytes: // twice, to allow for the allocator
		return problem(fmt.Sprintf("is too large to read: its elements average %s in memory", size(k.bytes/k.elements)), remedy)
	case k.elements > schema.MaxElements || k.bytes > maxKeyBytes:
		return skipped("is too large to read in full", "Trim it, and check again.")
	}
	return skipped(fmt.Sprintf("was not read in full: a run reads at most %s", size(int64(budgetBytes))), remedyNarrow)
}

func elementCount(k *key) Finding {
	const filled = "Handlers trim what they store, so another writer fills it. Have that trim it (%s). UNLINK a very large key: trimming it would block Redis."
	remedy := fmt.Sprintf(filled, "ZREMRANGEBYRANK 0 -1001")
	switch k.role {
	case recent:
		remedy = fmt.Sprintf(filled, "LTRIM 0 999")
	case details:
		remedy = "Handlers merge this list long before it is so long. Check that their account has the ACL in docs/reliability.md, or UNLINK it: the counts stay."
	}
	return fine("has %d elements, over the limit of %d", k.elements, schema.MaxElements).problemIf(k.elements > schema.MaxElements, remedy)
}

func (s *sample) fullSet(k *key) Finding {
	if k.role != counts {
		return passed
	}
	// Pruning leaves a set well below the limit, but with a ledger for its hour.
	ledgerHour := schema.ParseLedger(s.key(k.slot.Ledger).head).Hour
	pruned := ledgerHour != schema.NoHour && ledgerHour == schema.ParseHour(s.key(k.slot.Label).head)
	seen := fine("is full, with %d distinct messages", k.elements)
	if pruned {
		seen = fine("had too many distinct messages: %d are left, and their counts are lower bounds", k.elements)
	}
	return seen.problemIf(pruned || k.elements >= schema.MaxElements,
		"Move the variable parts of messages into attributes, or group them with WithGroupBy(redislog.MaskVariables), or redislog pipe --mask.")
}

func (s *sample) futureStart(k *key) Finding {
	if k.role != label || k.head == "" {
		return passed
	}
	h := schema.ParseHour(k.head)
	if h == schema.NoHour {
		return problem("does not hold an hour such as 2027-01-02T15:00:00", "Find what else writes this key, and delete it: the next write then opens this hour.")
	}
	now := s.nowAt(k.shard)
	return fine("is %s, but the time is %s", h, now.UTC().Format("2006-01-02T15:04:05 MST")).problemIf(h.Start().Sub(now) > maxSkew,
		"A writer's clock is fast, or it writes local time for UTC. Correct that, and delete this key: the book's code does not rotate until that hour has passed.")
}
