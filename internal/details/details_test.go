package details

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/schema"
)

const week = 7 * 24 * time.Hour

var noon = MinuteOf(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC))

// A list stands for the one in Redis.
type list struct {
	elements  []string
	retention time.Duration
}

func (l *list) push(elements [][]byte) {
	for _, e := range elements {
		l.elements = append(l.elements, string(e))
	}
}

func (l *list) log(at Minute, n uint64, message, cause, origin string) {
	e := Encoder{Retention: l.retention}
	var minutes Minutes
	minutes.Add(int(at%60), n)
	id := schema.ID(message)
	e.Message(at.Hour(), id, message, schema.Score{Count: n}, &minutes)
	e.Cause(at.Hour(), Cause{id, cause, origin}, schema.Score{Count: n})
	e.Example(CauseID(id, cause), fmt.Sprintf(`{"msg":%q,"err":%q}`, message, cause))
	l.push(e.Elements())
}

func (l *list) merge(now Minute) {
	merged := Merge(l.elements, now)
	l.elements = nil
	l.push(merged)
}

func (l *list) sum() *Summary { return Sum(l.elements, schema.NoHour) }

func TestElementsAddUp(t *testing.T) {
	l := list{retention: week}
	l.log(noon+3, 2, "failed", "refused", "web-1")
	l.log(noon+59, 5, "failed", "refused", "web-1")
	l.log(noon+3, 1, "failed", "refused", "web-2")
	id := schema.ID("failed")
	minutes := Minutes{3: 3, 59: 5}
	want := &Summary{
		Hours: []*Hour{{
			Hour: noon.Hour(), Total: 8, Minutes: minutes,
			Messages: map[int64]*Message{id: {schema.Score{Count: 8}, &minutes}},
			Causes:   map[Cause]*schema.Score{{id, "refused", "web-1"}: {Count: 7}, {id, "refused", "web-2"}: {Count: 1}},
		}},
		Seen:      map[int64]Span{id: {noon + 3, noon + 59}},
		Texts:     map[int64]string{id: "failed"},
		Retention: week,
		examples:  map[int64]string{CauseID(id, "refused"): `{"msg":"failed","err":"refused"}`},
	}
	for _, stage := range []string{"as written", "merged"} {
		if diff := cmp.Diff(want, l.sum(), cmp.AllowUnexported(Summary{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", stage, diff)
		}
		l.merge(noon + 59)
	}
}

func TestMergingChangesNothingWithinTheLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plain, merged := list{retention: week}, list{retention: week}
	for i := range 5000 {
		at, n, message, origin := noon+Minute(random.IntN(120)), 1+random.Uint64N(300), fmt.Sprint("m", random.IntN(100)), fmt.Sprint("web-", random.IntN(5))
		plain.log(at, n, message, "refused", origin)
		if merged.log(at, n, message, "refused", origin); i%200 == 0 {
			merged.merge(noon + 119)
		}
	}
	if diff := cmp.Diff(plain.sum(), merged.sum(), cmp.AllowUnexported(Summary{})); diff != "" {
		t.Errorf("(-never merged +merged):\n%s", diff)
	}
}

func TestAFrequentLatecomerIsKeptAndNothingIsOverstated(t *testing.T) {
	l := list{retention: week}
	for i := range 1000 {
		l.log(noon, 10, fmt.Sprint("early ", i), "", "web")
	}
	const late = 120 // over 1% of all
	for i := range late {
		l.merge(noon + 1)
		l.log(noon+1, 1, "late", "refused", "web")
		for j := range 10 {
			l.log(noon+1, 1, fmt.Sprint("noise ", i, j), "", "web")
		}
	}
	h, id := l.sum().Hours[0], schema.ID("late")
	if want := uint64(10_000 + 11*late); h.Total != want || h.Minutes != (Minutes{10_000, 11 * late}) {
		t.Errorf("the hour has %d records, by minute %v; want %d", h.Total, h.Minutes[:2], want)
	}
	if h.Messages[id] == nil || h.Causes[Cause{id, "refused", "web"}] == nil {
		t.Fatal("the latecomer is missing")
	}
	for _, score := range []schema.Score{h.Messages[id].Score, *h.Causes[Cause{id, "refused", "web"}]} {
		if score.Count > late || score.Count+score.Missed < late {
			t.Errorf("the latecomer has %+v, which does not bound %d", score, late)
		}
	}
}

func TestEarlierHoursKeepTheirTotalAndMostCommon(t *testing.T) {
	for retention, hours := range map[time.Duration]int{week: 49, 5 * time.Hour: 6} {
		l := list{retention: retention}
		for h := range Minute(60) {
			for i := range uint64(30) {
				l.log(noon+60*h, i+1, fmt.Sprint("m", i), "", "web")
			}
			l.merge(noon + 60*h)
		}
		s := l.sum()
		if len(s.Hours) != hours {
			t.Fatalf("with a retention of %v: %d hours, want %d", retention, len(s.Hours), hours)
		}
		h, id := s.Hours[hours-1], schema.ID("m10")
		if h.Total != 465 || len(h.Messages) != 20 || h.Messages[id].Count != 11 || s.Texts[id] != "m10" || h.Floor != 10 {
			t.Errorf("the oldest hour is %+v", h)
		}
	}
}

func TestASilenceLongerThanTheRetentionStartsANewSpan(t *testing.T) {
	l := list{retention: time.Hour}
	for _, at := range []Minute{noon, noon + 61, noon + 121} {
		l.log(at, 1, "m", "", "web")
	}
	if got, want := l.sum().Seen[schema.ID("m")], (Span{noon + 61, noon + 121}); got != want {
		t.Errorf("seen %v, want %v", got, want)
	}
}

func TestCutCauseKeepsBothEnds(t *testing.T) {
	for pad := range 200 {
		cause := string(CutCause([]byte("query: " + strings.Repeat("é", pad) + strings.Repeat("世", 70) + ": refused")))
		if len(cause) > MaxCauseBytes || !utf8.ValidString(cause) || !strings.HasPrefix(cause, "query: ") || !strings.HasSuffix(cause, "世: refused") {
			t.Fatalf("cut to %d bytes: %q", len(cause), cause)
		}
	}
}

func FuzzDamagedElementsMergeIntoSoundOnes(f *testing.F) {
	l := list{retention: week}
	l.log(noon, 3, "failed", "refused", "web")
	for n := range len(l.elements[0]) + 1 {
		f.Add(l.elements[0][:n])
	}
	f.Fuzz(func(t *testing.T, element string) {
		l := list{elements: []string{element}, retention: week}
		l.log(noon, 1, "sound", "", "web")
		l.merge(noon)
		if _, ok := l.sum().Seen[schema.ID("sound")]; !ok {
			t.Error("the sound element was lost")
		}
	})
}
