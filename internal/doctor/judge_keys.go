package doctor

import (
	"fmt"
	"strconv"

	"github.com/redislog/redislog/internal/schema"
)

// maxListed is how many keys one check lists with one status.
const maxListed = 20

const remedyNarrow = "Check one name at a time."

func (j judgement) keyFindings() []Finding {
	var findings []Finding
	if j.tooMany {
		findings = append(findings, verdict{statusSkipped, fmt.Sprintf("only %d of our keys were checked", maxKeys), remedyNarrow}.of(checkScan, ""))
	}
	ours := j.rightlyTyped()
	for _, c := range []struct {
		check  Check
		keys   []*key
		judge  func(*key) verdict
		passed string
	}{
		{checkType, j.keys, keyType, "no key has the wrong type"},
		{checkTTL, ours, ttl, "no key lacks a TTL"},
		{checkElementSize, ours, elementSize, "no element is over 10 KB"},
		{checkElementCount, ours, elementCount, "no key has over 1,000 elements"},
		{checkFullSet, ours, j.fullSet, "no common set is full"},
		{checkFutureStart, ours, j.futureStart, "no hour is in the future"},
	} {
		before := len(findings)
		findings = append(findings, list(c.check, c.keys, c.judge)...)
		if err := j.refused[c.check]; err != nil {
			findings = append(findings, refusal(err).of(c.check, ""))
		}
		if len(findings) == before {
			findings = append(findings, fine("%s (%d checked)", c.passed, len(c.keys)).of(c.check, ""))
		}
	}
	return findings
}

// list returns the problems among keys and then the skips, with those past maxListed summed up.
func list(check Check, keys []*key, judge func(*key) verdict) []Finding {
	byStatus := make(map[Status][]Finding)
	for _, k := range keys {
		if v := judge(k); v.status != statusOK {
			byStatus[v.status] = append(byStatus[v.status], v.of(check, k.name))
		}
	}
	var findings []Finding
	for _, status := range [...]Status{statusProblem, statusSkipped} {
		some := byStatus[status]
		if more := len(some) - maxListed; more > 1 {
			some = append(some[:maxListed], Finding{status, check, "", fmt.Sprintf("and %d more keys", more), "As above. To list them, check one name at a time."})
		}
		findings = append(findings, some...)
	}
	return findings
}

var passed = verdict{status: statusOK}

func keyType(k *key) verdict {
	const remedy = "Handlers leave this key alone, and cannot store what belongs in it. Rename or UNLINK it, or log under another name (WithName)."
	if k.role == counter && k.head != "" {
		_, err := strconv.ParseInt(k.head, 10, 64)
		return fine("is not a number").problemIf(err != nil, remedy)
	}
	return fine("is a %s, not a %s", k.redisType, k.role.redisType()).problemIf(k.wrongType(), remedy)
}

func ttl(k *key) verdict {
	return fine("never expires").problemIf(k.noTTL,
		"Give it a TTL (EXPIRE with 604800 is 7 days), or UNLINK it. If the book's code writes it, have that call EXPIRE too.")
}

func elementSize(k *key) verdict {
	const remedy = "Handlers cut what they store, so another writer put it there. Have that cut at 10,000 bytes, and remove the element or UNLINK the key."
	switch {
	case k.longest > schema.MaxLineBytes:
		return verdict{statusProblem, fmt.Sprintf("holds an element of %d bytes, over the limit of %d", k.longest, schema.MaxLineBytes), remedy}
	case !k.unread:
		return passed
	case k.bytes > maxKeyBytes && k.bytes/k.elements > 2*schema.MaxLineBytes: // twice, to allow for the allocator
		return verdict{statusProblem, fmt.Sprintf("is too large to read: its elements average %s in memory", size(k.bytes/k.elements)), remedy}
	case k.elements > schema.MaxElements || k.bytes > maxKeyBytes:
		return verdict{statusSkipped, "is too large to read in full", "Trim it, and check again."}
	}
	return verdict{statusSkipped, fmt.Sprintf("was not read in full: a run reads at most %s", size(int64(budgetBytes))), remedyNarrow}
}

func elementCount(k *key) verdict {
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

func (j judgement) fullSet(k *key) verdict {
	if k.role != counts {
		return passed
	}
	// Pruning leaves a set well below the limit, but with a ledger for its hour.
	ledgerHour := schema.ParseLedger(j.byName[k.slot.Ledger].head).Hour
	pruned := ledgerHour != schema.NoHour && ledgerHour == schema.ParseHour(j.byName[k.slot.Label].head)
	seen := fine("is full, with %d distinct messages", k.elements)
	if pruned {
		seen = fine("had too many distinct messages: %d are left, and their counts are lower bounds", k.elements)
	}
	return seen.problemIf(pruned || k.elements >= schema.MaxElements,
		"Move the variable parts of messages into attributes, or group them with WithGroupBy(redislog.MaskVariables), or redislog pipe --mask.")
}

func (j judgement) futureStart(k *key) verdict {
	if k.role != label || k.head == "" {
		return passed
	}
	h := schema.ParseHour(k.head)
	if h == schema.NoHour {
		return verdict{statusProblem, "does not hold an hour such as 2027-01-02T15:00:00", "Find what else writes this key, and delete it: the next write then opens this hour."}
	}
	now := j.nowAt(k.shard)
	return fine("is %s, but the time is %s", h, now.UTC().Format("2006-01-02T15:04:05 MST")).problemIf(h.Start().Sub(now) > maxSkew,
		"A writer's clock is fast, or it writes local time for UTC. Correct that, and delete this key: the book's code does not rotate until that hour has passed.")
}
