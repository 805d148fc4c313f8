package redislog

import (
	"context"

	"github.com/redislog/redislog/internal/doctor"
)

// A Status is the outcome of a check.
type Status string

// The outcomes of a check. A deployment is healthy if none is StatusProblem.
const (
	StatusOK      Status = "ok"      // within its limit, or only information
	StatusProblem Status = "problem" // someone should act
	StatusSkipped Status = "skipped" // not checked, or not in full
)

// A Finding is what one check saw of one key or shard.
type Finding struct {
	Status Status
	// Check is one of "scan", "type", "ttl", "element-size", "element-count",
	// "full-set", "future-start", "database", "memory", "cpu", "commands",
	// "slowlog", "largest", "busiest", "clock" and "balance".
	Check string
	// Subject is a key, a shard's address, or "" for the whole deployment.
	Subject string
	Seen    string // one line; a key in it, or in Subject, is as stored: escape it for a terminal
	Remedy  string // what to do; empty with StatusOK
}

// Diagnose checks the keys of names, or of all names if there are none, and
// every shard. Each check gives at least one finding. One that an ACL denies, or
// that the server lacks, is skipped. An error means that Diagnose could not run;
// it wraps [ErrUnknownName] if a name has no keys.
//
// Diagnose only reads, does a bounded amount of work, and takes at least a
// second, over which it measures rates. The checks and their limits are in
// docs/doctor.md.
func (r *Reader) Diagnose(ctx context.Context, names ...string) ([]Finding, error) {
	found, err := doctor.Run(ctx, r.inner.Client, r.inner.Keys, names)
	return convert(found, func(f doctor.Finding) Finding { return Finding{Status(f.Status), f.Check, f.Subject, f.Seen, f.Remedy} }), err
}
