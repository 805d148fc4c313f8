package redislog

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/redislog/redislog/internal/mask"
	"github.com/redislog/redislog/internal/schema"
)

// An Option configures a [Handler]. A value out of range is clamped.
type Option func(*config)

type config struct {
	name        string
	keys        keys
	origin      string
	level       slog.Leveler
	waitLevel   slog.Leveler
	json        slog.HandlerOptions
	groupBy     func(slog.Record) string
	recentLimit int
	retention   time.Duration
	timeout     time.Duration
	interval    time.Duration
	fallback    io.Writer
	notices     io.Writer
}

func newConfig(opts []Option) *config {
	c := &config{
		recentLimit: 100,
		retention:   7 * 24 * time.Hour,
		timeout:     250 * time.Millisecond,
		fallback:    os.Stderr,
	}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	if c.name == "" && len(os.Args) > 0 {
		c.name = filepath.Base(os.Args[0])
	}
	c.name = cleanName(cmp.Or(c.name, "app"))
	if c.level == nil {
		c.level = slog.LevelInfo
	}
	if c.waitLevel == nil {
		c.waitLevel = slog.LevelError
	}
	if c.origin == "" {
		c.origin, _ = os.Hostname()
	}
	c.origin = schema.Cut(cmp.Or(c.origin, "unknown"), schema.MaxOriginBytes)
	if c.notices == nil {
		c.notices = c.fallback
	}
	return c
}

// WithName sets the application's name in the keys. Processes that share a name
// share their lists and counts. White space, quotes, braces and unprintable
// characters become "_", and a name is cut at 64 bytes. The default, also for
// "", is the executable's base name.
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithPrefix puts prefix before every key, as given, for an account that is
// limited to keys such as "shop:*". Read them with [Reader.WithPrefix]. On a
// Cluster or Ring it must not hold "{}" or an unclosed "{", which would undo the hash tag.
func WithPrefix(prefix string) Option { return func(c *config) { c.keys = keys{prefix} } }

// WithOrigin says which replica this is, such as "web-3 v2". The causes of
// warnings and errors are counted by origin. It is cut at 64 bytes. The
// default, also for "", is the host name.
func WithOrigin(origin string) Option { return func(c *config) { c.origin = origin } }

// WithLevel sets the lowest level that is logged. The default, also for nil, is [slog.LevelInfo].
func WithLevel(level slog.Leveler) Option { return func(c *config) { c.level = level } }

// WithSource adds the position of the log call to each line, as
// [slog.HandlerOptions.AddSource] does.
func WithSource() Option { return func(c *config) { c.json.AddSource = true } }

// WithReplaceAttr rewrites or drops attributes, as [slog.HandlerOptions.ReplaceAttr]
// does. What it hides is in no key. To that end replace is called once more for
// each message, whose result is what is counted (empty, if it is dropped), and
// for each attribute that may be a cause or is given to [WithGroupBy].
func WithReplaceAttr(replace func(groups []string, a slog.Attr) slog.Attr) Option {
	return func(c *config) { c.json.ReplaceAttr = replace }
}

// WithRecentLimit sets how many lines each severity keeps, from 1 to 1000. The default is 100.
func WithRecentLimit(n int) Option {
	return func(c *config) { c.recentLimit = min(max(n, 1), schema.MaxElements) }
}

// WithRetention sets how long keys outlive their last use, from an hour to
// ten years. The default is 7 days.
func WithRetention(d time.Duration) Option {
	return func(c *config) { c.retention = min(max(d, time.Hour), 10*365*24*time.Hour) }
}

// WithTimeout sets the longest that a log call waits for Redis, from a
// millisecond to an hour. The default is 250 ms.
//
// Once a write has missed it, calls stop waiting until Redis answers in time
// again. Calls below Error also stop once writes have taken over a tenth of it
// for a second (or four timeouts, if that is longer), and calls through package
// log while they would queue for its mutex. Their lines go to the fallback, and
// still reach Redis when it can take them.
func WithTimeout(d time.Duration) Option {
	return func(c *config) { c.timeout = min(max(d, time.Millisecond), time.Hour) }
}

// WithFallback sets where the lines go that Redis has not confirmed in time, and
// those of [log.Fatal] and [log.Panic]. Each is one line of JSON and one call to
// Write, never two at once. w must not log through the handler. The default is
// [os.Stderr]; nil discards them, and the notices too unless [WithNotices] is given.
func WithFallback(w io.Writer) Option {
	if w == nil {
		w = io.Discard
	}
	return func(c *config) { c.fallback = w }
}

// WithNotices sets where the notices go that trouble has begun, with its cause,
// and has ended. They are written as the lines of [WithFallback] are. The default,
// also for nil, is the fallback; [io.Discard] silences them.
func WithNotices(w io.Writer) Option { return func(c *config) { c.notices = w } }

// WithBuffering makes calls below Error return at once. Their records are
// written within the interval, which is at most an hour; zero or less turns
// buffering off, as it is by default.
//
// Calls at Error and above (see [WithWaitLevel]), [log.Fatal] and [log.Panic] still
// wait, and take all that was logged before them along. Call [Handler.Close] before any other exit.
//
// Redis ends up with the same lists and counts as without buffering, and every
// value is logged as it was at the time of the call.
func WithBuffering(interval time.Duration) Option {
	return func(c *config) { c.interval = min(max(interval, 0), time.Hour) }
}

// WithWaitLevel sets the lowest level whose calls still wait under
// [WithBuffering]. The default, also for nil, is [slog.LevelError]. Raise it where
// clients can provoke errors. [log.Fatal] and [log.Panic] always wait.
func WithWaitLevel(level slog.Leveler) Option { return func(c *config) { c.waitLevel = level } }

// WithGroupBy sets what the common set counts a record as. The default, also
// for nil, is its message. The recent list keeps the full line either way.
//
// The record is as its line shows it: resolved, and through [WithReplaceAttr]. The
// attributes of [slog.Logger.With] come first, and no attribute is nested under
// [slog.Logger.WithGroup]. Those of With are copies, in which an error is only its
// text, and any other value of [slog.KindAny] is a [encoding/json.RawMessage].
func WithGroupBy(group func(slog.Record) string) Option {
	return func(c *config) { c.groupBy = group }
}

// MaskVariables returns r's message with its variable parts, such as numbers,
// addresses, paths and IDs, as "<*>". Give it to [WithGroupBy] where messages are
// built by [log.Printf] or from errors. HTTP status codes are kept. It has no
// state, so every process gives the same result.
func MaskVariables(r slog.Record) string { return mask.Variables(r.Message) }
