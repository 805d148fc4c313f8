package redislog_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// A story is logged in the past of a Redis whose clock stands still.
type story struct {
	*testing.T
	server *miniredis.Miniredis
	client *redis.Client
	reader *redislog.Reader
	now    time.Time
}

// newStory returns a story that is read so many minutes after readerHour.
func newStory(t *testing.T, minutes time.Duration) story {
	server, client := redistest.Mini(t)
	now := readerHour.Add(minutes * time.Minute)
	server.SetTime(now.Add(20 * time.Second))
	return story{t, server, client, redislog.NewReader(client), now}
}

func (s story) ago(minutes int) time.Time { return s.now.Add(-time.Duration(minutes) * time.Minute) }

func (s story) replica(origin string) readerWriter {
	return newReaderWriter(s, s.client, "api", redislog.WithOrigin(origin), redislog.WithWaitLevel(redislog.LevelCritical))
}

// each logs n records in each minute from first to last minutes ago.
func (s story) each(w readerWriter, first, last, n int, level slog.Level, message string, attrs ...slog.Attr) {
	for ; first >= last; first-- {
		r := slog.NewRecord(s.ago(first), level, message, 0)
		r.AddAttrs(attrs...)
		for range n {
			readerOK(s, w.handler.Handle(s.Context(), r))
		}
	}
	readerOK(s, w.handler.Flush(s.Context()))
}

func (s story) common(q redislog.Query) redislog.Ranking { return readerCommon(s, s.reader, q) }

// expect checks the gist of each message, in order, and that Compare agrees with the order.
func (s story) expect(messages []redislog.Message, want ...string) {
	s.Helper()
	var got []string
	for _, m := range messages {
		gist := fmt.Sprintf("%s: %d", m.Text, m.Count+m.Previous)
		if m.LowerBound {
			gist += "+"
		}
		if gist = strings.TrimSpace(gist + " " + string(m.Trend)); !m.TrendSince.IsZero() {
			gist += m.TrendSince.Format(" 15:04")
		}
		if m.HasRate {
			gist += fmt.Sprintf(" x%.2g", m.Rate)
		}
		if m.New {
			gist += " NEW"
		}
		got = append(got, gist)
	}
	readerEqual(s, "messages", want, got)
	if !slices.IsSortedFunc(messages, redislog.Message.Compare) {
		s.Errorf("Compare disagrees with the order of %q", got)
	}
}

func cause(text string) slog.Attr { return slog.Any("err", errors.New(text)) }

func TestCommonFindsTheCauseAndItsReplica(t *testing.T) {
	s := newStory(t, 5)
	const message = "failed to verify"
	one, two := s.replica("web-1"), s.replica("web-2")
	s.each(one, 65, 0, 2, slog.LevelError, message, cause("bad signature"))
	s.each(two, 65, 0, 1, slog.LevelError, message, cause("bad signature"))
	s.each(two, 11, 0, 20, slog.LevelError, message, cause("dial tcp 10.0.0.7:5432: refused"))
	s.each(one, 0, 0, 1, slog.LevelError, message)

	ranking := s.common(redislog.Query{Examples: true})
	s.expect(ranking.Messages, message+": 439 rising 14:54 x7.7")
	m := ranking.Messages[0]
	readerEqual(t, "causes", []redislog.Cause{
		{Text: "dial tcp <*>: refused", Count: 240, Origins: []redislog.Origin{{Name: "web-2", Count: 240}}},
		{Text: "bad signature", Count: 198, Origins: []redislog.Origin{{Name: "web-1", Count: 132}, {Name: "web-2", Count: 66}}},
		{Count: 1, Origins: []redislog.Origin{{Name: "web-1", Count: 1}}},
	}, m.Causes, cmpopts.IgnoreFields(redislog.Cause{}, "Example"))
	for example, want := range map[*redislog.Line]string{m.Example: "10.0.0.7:5432", m.Causes[0].Example: "10.0.0.7:5432", m.Causes[1].Example: "bad signature"} {
		if example == nil || !strings.Contains(example.Raw, want) {
			t.Errorf("the example of %q is %+v", want, example)
		}
	}
	minutes := slices.Concat(slices.Repeat([]int64{3}, 48), slices.Repeat([]int64{23}, 11), []int64{24})
	readerEqual(t, "minutes", minutes, m.Minutes)
	readerEqual(t, "seen", []time.Time{s.ago(65), s.now}, []time.Time{m.FirstSeen, m.LastSeen})
	readerEqual(t, "remainders", []int64{0, 0}, []int64{m.OtherCauses, m.UnknownCauses})
	readerEqual(t, "activity", []redislog.Activity{
		{Name: "api", Severity: "error", Records: 439, Minutes: minutes, Hours: append(make([]int64, 47), 300, 139)},
	}, ranking.Activity)
	if m := s.common(redislog.Query{}).Messages[0]; m.Example != nil || m.Causes[0].Example != nil {
		t.Error("got examples without asking")
	}
}

func TestWhatIsHappeningRanksAboveWhatHasEnded(t *testing.T) {
	for _, minute := range []time.Duration{0, 1, 50} {
		s := newStory(t, minute)
		w, clock := s.replica("web"), func(ago int) string { return s.ago(ago).Format("15:04") }
		s.each(w, 60, 0, 1, slog.LevelInfo, "served")
		s.each(w, 50, 46, 200, slog.LevelError, "burst")
		s.each(w, 7, 5, 300, slog.LevelError, "late burst")
		s.each(w, 6, 1, 5, slog.LevelError, "outage")
		ranking := s.common(redislog.Query{Level: slog.LevelWarn})
		s.expect(ranking.Messages, "outage: 30 new "+clock(6)+" NEW", "burst: 1000 stopped "+clock(46)+" x0", "late burst: 900 stopped "+clock(5)+" x0")
		readerEqual(t, "new messages", 1, ranking.Activity[0].NewMessages)
	}
}

func TestAServicesStartIsNoSurge(t *testing.T) {
	s := newStory(t, 1)
	w := s.replica("web")
	s.each(w, 13, 0, 20, slog.LevelInfo, "served")
	s.each(w, 2, 0, 1, slog.LevelError, "broken")
	s.expect(s.common(redislog.Query{}).Messages, "served: 280 new 14:48", "broken: 3 new 14:59 NEW")

	s = newStory(t, 1)
	w = s.replica("web")
	s.each(w, 600, 600, 1, slog.LevelInfo, "served")
	s.each(w, 13, 0, 20, slog.LevelInfo, "served")
	s.expect(s.common(redislog.Query{}).Messages, "served: 280 steady x1")
}

func TestCommonSince(t *testing.T) {
	s := newStory(t, 30)
	w := s.replica("web")
	s.each(w, 50*60, 50*60, 7, slog.LevelError, "too long ago")
	s.each(w, 11*60+31, 11*60+30, 250, slog.LevelError, "overnight", cause("disk full"))
	for _, ago := range []int{120, 60, 20, 5} {
		s.each(w, ago, ago, 1, slog.LevelError, "routine", cause("timeout"))
	}

	ranking := s.common(redislog.Query{Since: s.ago(24 * 60)})
	s.expect(ranking.Messages, "overnight: 500 stopped 04:00", "routine: 4")
	readerEqual(t, "since", readerHour.Add(-24*time.Hour), ranking.Since)
	readerEqual(t, "hours", []redislog.HourCount{{Hour: readerHour.Add(-12 * time.Hour), Count: 250}, {Hour: readerHour.Add(-11 * time.Hour), Count: 250}}, ranking.Messages[0].Hours)
	readerEqual(t, "totals by hour", []int64{250, 250}, ranking.Activity[0].Hours[36:38])

	ranking = s.common(redislog.Query{Since: s.ago(1000 * 60)})
	s.expect(ranking.Messages, "overnight: 500 stopped 04:00", "routine: 4")
	readerEqual(t, "since, at most", readerHour.Add(-48*time.Hour), ranking.Since)
	s.expect(s.common(redislog.Query{Since: s.ago(10)}).Messages, "routine: 1")
	s.expect(s.common(redislog.Query{Since: s.ago(-90)}).Messages)
}

func TestEarlierHoursGiveLowerBoundsOnlyWhereAMessageMayBeMissing(t *testing.T) {
	s := newStory(t, 30)
	w := s.replica("web")
	for i, message := range readerNumbered("common", 20) {
		s.each(w, 600, 600, 10+i, slog.LevelInfo, message)
	}
	s.each(w, 600, 600, 1, slog.LevelInfo, "rare")
	s.each(w, 300, 300, 2, slog.LevelInfo, "rare")
	s.each(w, 300, 300, 4, slog.LevelInfo, "rare, and later")
	for i := range 300 { // until the list has been merged
		s.each(w, i%2*60, i%2*60, 1, slog.LevelInfo, "routine")
	}
	readerOK(t, w.handler.Close(t.Context()))
	q := redislog.Query{Since: s.ago(24 * 60), Match: func(l redislog.Line) bool { return strings.HasPrefix(l.Message, "rare") }}
	s.expect(s.common(q).Messages, "rare, and later: 4", "rare: 2+")
}

func TestCommonFoldsAndMatchesBeforeTheLimit(t *testing.T) {
	s := newStory(t, 30)
	w := s.replica("web")
	s.each(w, 89, 0, 3, slog.LevelWarn, "payment failed", cause("declined"))
	for ago := 89; ago >= 0; ago-- {
		n := 2
		if ago < 12 {
			n = 10
		}
		s.each(w, ago, ago, n, slog.LevelWarn, fmt.Sprintf("order %d is late", 1000+ago), cause("no stock"))
	}

	ranking := s.common(redislog.Query{Fold: true, Limit: 1, Examples: true})
	s.expect(ranking.Messages, "order <*> is late: 276 rising 15:19 x5")
	m := ranking.Messages[0]
	if m.Variants != 90 || len(m.Folded) != 20 || m.Folded[0].Text != "order 1000 is late" || m.Causes[0].Count != 276 || m.Example == nil || ranking.More != 1 {
		t.Errorf("got %+v and %d more", m, ranking.More)
	}
	late := s.common(redislog.Query{Fold: true, Limit: 1, Since: s.ago(19)}).Messages
	s.expect(late, "order <*> is late: 136 rising 15:19 x5")
	readerEqual(t, "variants since then", 20, late[0].Variants)
	unfolded := s.common(redislog.Query{})
	if slices.ContainsFunc(append(unfolded.Messages, m.Folded...), func(m redislog.Message) bool { return m.New }) || unfolded.Activity[0].NewMessages > 0 {
		t.Error("a variant of an old pattern is New")
	}
	only := s.common(redislog.Query{Limit: 1, Match: func(l redislog.Line) bool { return l.Severity == "warning" && strings.Contains(l.Message, "1042") }})
	s.expect(only.Messages, "order 1042 is late: 2")
	readerEqual(t, "pattern", "order <*> is late", only.Messages[0].Pattern)
}

func TestCountsAreLowerBoundsAfterAnEviction(t *testing.T) {
	s := newStory(t, 30)
	w := s.replica("web")
	total := func() redislog.Total { return redistest.Must(s.reader.Names(t.Context()))[0].Totals[3] }
	s.each(w, 0, 0, 4, slog.LevelError, "before")
	s.each(w, 0, 0, 2, slog.LevelError, "both")
	readerEqual(t, "the total before", redislog.Total{Severity: "error", Count: 6}, total())
	s.server.Del("common:api:error")
	for n := range int64(2) { // the second time from what Names remembers
		s.each(w, 0, 0, 1, slog.LevelError, "both")
		readerEqual(t, "the total", redislog.Total{Severity: "error", Count: 7 + n, LowerBound: true}, total())
	}
	s.expect(s.common(redislog.Query{}).Messages, "before: 4+ new 15:30", "both: 4+ new 15:30")
}

func TestRareCausesShowAsOther(t *testing.T) {
	s := newStory(t, 30)
	w := s.replica("web")
	for i := range 700 {
		s.each(w, 0, 0, 1, slog.LevelError, "failed", cause(fmt.Sprintf("no user %c%c", 'g'+i/26, 'a'+i%26)))
	}
	for range 300 { // until the list has been merged
		s.each(w, 0, 0, 1, slog.LevelError, "failed", cause("timeout"))
	}
	readerOK(t, w.handler.Close(t.Context()))
	m := s.common(redislog.Query{}).Messages[0]
	all := m.OtherCauses
	for _, c := range m.Causes {
		all += c.Count
	}
	if m.Causes[0].Text != "timeout" || m.OtherCauses == 0 || m.UnknownCauses != 0 || all != 1000 {
		t.Errorf("%d causes, led by %+v, %d other and %d unknown make %d", len(m.Causes), m.Causes[0], m.OtherCauses, m.UnknownCauses, all)
	}
}

// storeAsFirstRelease stores what commit 16bf9fb did for four errors.
func storeAsFirstRelease(server *miniredis.Miniredis) {
	lines := []string{
		`{"time":"2027-01-02T14:50:00Z","level":"ERROR","msg":"timeout","err":"db"}`,
		`{"time":"2027-01-02T14:51:00Z","level":"ERROR","msg":"timeout","err":"db"}`,
		`{"time":"2027-01-02T15:05:00Z","level":"ERROR","msg":"timeout","err":"db"}`,
		`{"time":"2027-01-02T15:10:00Z","level":"ERROR","msg":"disk full","free":0}`,
	}
	for _, line := range lines {
		server.Lpush("recent:api:error", line)
	}
	server.ZAdd("common:api:error", 1, "disk full")
	server.ZAdd("common:api:error", 1, "timeout")
	server.ZAdd("common:api:error:last", 2, "timeout")
	server.Set("common:api:error:start", "2027-01-02T15:00:00")
	server.Set("common:api:error:pstart", "2027-01-02T14:00:00")
	server.ZAdd("rlog:api:error:eg", 701851844891784, lines[2])
	server.ZAdd("rlog:api:error:eg", 3120519254103057, lines[3])
	server.Set("rlog:api:error:n", "4")
	server.Set("rlog:api:w:W5PG3YPTVPCL", "0 0 0 4 0")
	server.ZAdd("rlog:names", 1798902600, "api")
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	s := newStory(t, 30)
	storeAsFirstRelease(s.server)
	old := readerHour.AddDate(0, 0, -27)
	readerBook(t, s.client, "cron", old, "long ago")

	readerEqual(t, "lines", []string{"long ago", "timeout", "timeout", "timeout", "disk full"}, readerRecent(t, s.reader, redislog.Query{}))
	readerEqual(t, "total", redislog.Total{Severity: "error", Count: 2}, redistest.Must(s.reader.Names(t.Context()))[0].Totals[3])
	example := func(attrs ...slog.Attr) *redislog.Line { return &redislog.Line{Attrs: attrs} }
	ranking := s.common(redislog.Query{Examples: true})
	readerEqual(t, "messages, and then the stale ones", []redislog.Message{
		{Name: "api", Text: "timeout", Hour: readerHour, Count: 1, Previous: 2, HasPrevious: true, Rate: 0.99, HasRate: true, Example: example(slog.String("err", "db"))},
		{Name: "api", Text: "disk full", Hour: readerHour, Count: 1, HasPrevious: true, New: true, Example: example(slog.Int("free", 0))},
		{Name: "cron", Text: "long ago", Hour: old, Count: 1},
	}, append(ranking.Messages, ranking.Stale[0]), cmpopts.EquateApprox(0, 0.01),
		cmpopts.IgnoreFields(redislog.Line{}, "Name", "Severity", "Time", "Level", "Message", "Raw"),
		cmpopts.IgnoreFields(redislog.Message{}, "Severity", "Pattern", "Variants", "Pace"))
	s.expect(s.common(redislog.Query{Since: s.ago(90)}).Messages, "timeout: 3", "disk full: 1")
	s.expect(s.common(redislog.Query{Since: s.ago(24 * 60)}).Messages, "timeout: 3+", "disk full: 1+")
}

func TestWhatAnOlderWriterCountedShowsAsUnknown(t *testing.T) {
	s := newStory(t, 30)
	storeAsFirstRelease(s.server)
	s.each(s.replica("web"), 3, 0, 3, slog.LevelError, "timeout", cause("db"))
	m := s.common(redislog.Query{}).Messages[0]
	if m.Count != 13 || m.LowerBound || m.Causes[0].Count != 12 || m.UnknownCauses != 3 || m.OtherCauses != 0 || m.Minutes[59] != 3 ||
		!m.FirstSeen.IsZero() || !m.LastSeen.Equal(s.now) || m.Trend != "" || m.New {
		t.Errorf("got %+v", m)
	}
}

func TestASetThatLostItsLabelIsShownOnce(t *testing.T) {
	s := newStory(t, 25)
	s.each(s.replica("web-1"), 0, 0, 3, slog.LevelError, "failed")
	s.server.Del("common:api:error:start")
	ranking := s.common(redislog.Query{})
	s.expect(ranking.Messages, "failed: 3+")
	s.expect(ranking.Stale)
}

func TestABurstOfOverAnHourAgoHasStopped(t *testing.T) {
	s := newStory(t, 25)
	s.each(s.replica("web-1"), 68, 63, 20, slog.LevelError, "burst")
	s.expect(s.common(redislog.Query{}).Messages, "burst: 120 stopped 14:22 x0")
}
