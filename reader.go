package redislog

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/read"
	"github.com/redislog/redislog/internal/schema"
)

// ErrUnknownName is wrapped by the error for a name in a [Query] that has no
// lines or counts at any severity. A name that merely has none at the query's
// level gives an empty result.
var ErrUnknownName = read.ErrUnknownName

const defaultQueryLimit = 100

// A Reader reads back what handlers, and the book's code, have stored. It never
// writes, finds either form of key on any topology, and takes a few round trips
// however many names it reads. It reads at most 1,000 elements of a key, and
// treats a key of the wrong type as missing.
//
// Names, messages and attributes come back as they were logged: escape them
// before they reach a terminal or a page.
//
// A Reader is safe for concurrent use, and has nothing to close. Keep one,
// because it remembers what its SCAN found.
type Reader struct{ inner *read.Reader }

// NewReader returns a Reader that uses client. It does not dial.
func NewReader(client redis.UniversalClient) *Reader {
	return &Reader{&read.Reader{Client: client, Keys: keys{}}}
}

// WithPrefix returns a new Reader of the keys that handlers given [WithPrefix]
// write. The prefix replaces any that r has.
func (r *Reader) WithPrefix(prefix string) *Reader {
	return &Reader{&read.Reader{Client: r.inner.Client, Keys: keys{prefix}}}
}

// A Query selects what to read. The zero Query selects every name and severity.
type Query struct {
	// Names are the names to read, as given to WithName or as Reader.Names
	// returns them. None means all.
	Names []string
	// Level selects its severity and those above. Nil means all.
	Level slog.Leveler
	// Limit is the most lines or messages to return, up to 1,000. Zero means
	// 100, except to Follow.
	Limit int
	// Since, if not zero, leaves out older lines, and makes Common add up all
	// that was logged from then on, as far as 48 hours back.
	Since time.Time
	// Examples makes Common give an example of each message and cause, in at most
	// one more round trip.
	Examples bool
	// Fold makes Common merge the messages that share a [Message.Pattern].
	Fold bool
	// Match, if not nil, selects lines before Limit applies. All stored lines are
	// searched, about 10,000 in a round trip. Common gives it each counted message
	// as a Line with only Name, Severity, Level and Message. It is called on the
	// caller's goroutine, in no particular order.
	Match func(Line) bool
}

// A Line is one stored record.
type Line struct {
	Name     string
	Severity string     // "debug", "info", "warning", "error" or "critical"
	Time     time.Time  // zero if the line has none; the book's lines are read as local time
	Level    slog.Level // that of the severity, if the line names none that is known
	Message  string     // the whole line, if it is neither a JSON object nor the book's
	// Attrs are the line's other members, in order and with any duplicates. The
	// keys in a group are dotted, as in "req.method". A value is a string, a bool,
	// an Int64, a Uint64 or a Float64 if that holds it exactly, and otherwise of
	// [slog.KindAny]. Whatever is not a string gives its JSON text, digit for
	// digit, to Value.String and to json.Marshal of Value.Any.
	Attrs []slog.Attr
	Raw   string // the line as it is stored
	// Seq is the line's position among the records of its name and severity, from
	// 1, so a gap means lines not seen. It starts again if the keys are lost. It is
	// zero if unknown, and unreliable in a list that the book's code also writes.
	Seq int64
	// Skipped is how many lines of this name and severity Follow missed just
	// before this one, whether or not they would have matched.
	Skipped int64
}

// Attr returns the value of the last attribute that has the given key.
func (l Line) Attr(key string) (value slog.Value, ok bool) {
	for _, a := range slices.Backward(l.Attrs) {
		if a.Key == key {
			return a.Value, true
		}
	}
	return slog.Value{}, false
}

// A Service is a name that has lines or counts.
type Service struct {
	Name       string
	LastLogged time.Time // of its newest line; rough or zero if its lines have no time
	Hour       time.Time // the start of the current hour, by Redis's clock
	Totals     []Total   // for Hour: all five severities, mildest first
}

// A Total is the number of records of one severity.
type Total struct {
	Severity   string
	Count      int64
	LowerBound bool // the set of counts has been pruned, or evicted
}

// Names returns the names that have lines or counts, sorted: all of them, or
// those that any of the queries has among its Names.
//
// Handlers keep an index of the 1,000 names that logged last. Other names, such
// as those of the book's code, are found by SCAN: see [Reader.Partial].
func (r *Reader) Names(ctx context.Context, queries ...Query) ([]Service, error) {
	var names []string
	for _, q := range queries {
		names = append(names, q.Names...)
	}
	totals, hour, err := r.inner.Totals(ctx, read.Query{Names: names})
	var services []Service
	for i, t := range totals {
		if i == 0 || t.Name != totals[i-1].Name {
			none := convert(severities[:], func(s Severity) Total { return Total{Severity: s.Name} })
			services = append(services, Service{t.Name, t.LastLogged, hour.Start(), none})
		}
		total := &services[len(services)-1].Totals[t.Severity]
		total.Count += t.Count
		total.LowerBound = total.LowerBound || t.LowerBound
	}
	return services, err
}

// Partial reports whether the last search for all names may have missed some
// that are not in the handlers' index. To spare Redis, a Reader scans about
// 20,000 keys of each shard at a time, at most every 30 seconds, going on from
// where it stopped, and keeps 1,000 of the names it finds. An ACL may also deny
// SCAN. A name that a Query gives is always found.
//
// A wrapper around a Ring must pass on ForEachShard, as embedding *redis.Ring
// does. Otherwise the scan misses shards, and Partial cannot tell.
func (r *Reader) Partial() bool { return r.inner.Partial() }

// Recent returns the newest lines that q selects, oldest first. The lines of one
// name and severity stay in the order in which they were stored, whatever their times.
// Lines that are dated in the future are placed as if the newest had just come.
func (r *Reader) Recent(ctx context.Context, q Query) ([]Line, error) {
	entries, err := r.inner.Recent(ctx, q.inner(defaultQueryLimit))
	return convert(entries, lineOf), err
}

// Reach returns the time from which Redis still has every line of the names and
// level that q selects. A search that finds nothing says nothing of earlier
// times. It is zero if no line has been trimmed.
func (r *Reader) Reach(ctx context.Context, q Query) (time.Time, error) {
	return r.inner.Reach(ctx, q.inner(0))
}

func (q Query) inner(defaultLimit int) read.Query {
	inner := read.Query{Names: q.Names, Limit: min(cmp.Or(q.Limit, defaultLimit), schema.MaxElements), Since: q.Since, Examples: q.Examples, Fold: q.Fold}
	if q.Level != nil {
		inner.Lowest = int(severityOf(q.Level.Level()))
	}
	if q.Match != nil {
		inner.MatchLine = func(e read.Entry) bool { return q.Match(lineOf(e)) }
		inner.MatchMessage = func(stream *read.Stream, text string) bool {
			s := severities[stream.Severity]
			return q.Match(Line{Name: stream.Name, Severity: s.Name, Level: s.Level, Message: text})
		}
	}
	return inner
}

func lineOf(e read.Entry) Line {
	s := severities[e.Severity]
	r := line.Parse(e.Raw, s.Level)
	return Line{
		Name: e.Name, Severity: s.Name, Time: r.Time, Level: r.Level, Message: r.Message, Attrs: r.Attrs,
		Raw: e.Raw, Seq: e.Seq, Skipped: e.Skipped,
	}
}
