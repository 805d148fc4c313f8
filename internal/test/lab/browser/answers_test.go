package browser

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/redislog/redislog"
)

// every returns one record for each period from one age down to another.
func every(period, from, to time.Duration, level slog.Level, message string, attrs ...any) (records []slog.Record) {
	now := time.Now()
	for age := from; age > to; age -= period {
		records = append(records, record(now.Add(-age), level, message, attrs...))
	}
	return records
}

func TestMessageLeadsToItsCauseAndItsLines(t *testing.T) {
	s, b := start(t)
	for _, origin := range []string{"web-1", "web-2", "web-3"} {
		s.store("api", every(time.Minute, 55*time.Minute, 0, slog.LevelError, "login failed", "err", errors.New("bad signature")), redislog.WithOrigin(origin))
	}
	trace := "panic\n" + strings.Repeat("\tat somewhere\n", 200) + "Caused by: no route"
	s.store("api", every(5*time.Second, 7*time.Minute, 0, slog.LevelError, "login failed", "err", errors.New("dial 10.0.0.7:5432: refused"), "stack", trace),
		redislog.WithOrigin("web-3"))
	s.log("api", slog.LevelError, "login failed twice", 1)
	b.open(s.url)
	for _, text := range []string{"login failed", "rising since", "bad signature", "dial <*>: refused", "on web-3"} {
		b.check(shows(".message summary", text))
	}
	b.check(all(has(1, ".message.rising path[d]"), has(60, "#chart > div"), `document.querySelectorAll("#chart rect.error").length >= 55`))
	b.do(chromedp.ScrollIntoView(chromedp.CSS("#chart")))
	b.click("#chart > div:nth-last-child(4)")
	b.await(shows("#chart", "15 error"))

	b.click(".message summary")
	b.await(all(shows(".message .body", "First seen"), shows(".cause", "165"), shows(".cause", "web-2 (55)"), shows(".cause dl", "bad signature")))
	for _, text := range []string{"on web-3 (84)", "10.0.0.7", "Caused by: no route", "This line was cut"} {
		b.await(shows(".cause + .cause", text))
	}
	b.click(".cause + .cause > a")
	b.await(all(has(84, ".line"), has(1, ".message > [open]"), "!"+shows("#lines", "bad signature")))
	b.click(".own")
	b.await(all(has(99, ".line"), "!"+shows("#lines", "twice"), shows("#reach", "150 skipped")))
}

func TestMaskedAndFoldedMessagesFindTheirLines(t *testing.T) {
	s, b := start(t)
	s.log("masked", slog.LevelError, "user # left the building", 60, redislog.WithGroupBy(redislog.MaskVariables))
	s.log("folded", slog.LevelWarn, "order # was not found", 30)
	s.log("folded", slog.LevelWarn, "disk full", 1)
	b.resize(375, 667)
	b.open(s.url)
	b.check(all(has(3, ".message"), shows(".message.warning", "order <*> was not found"), shows(".message.warning", "30 variants")))
	b.click(".message.warning summary")
	b.click(".own")
	b.await(all(has(30, ".line"), inSight(".line"), shows(".variants", "order 1 was not found")))
	b.click("h1 a")
	b.await(has(91, ".line"))
	b.filter(eval[string](b, `document.querySelector(".message.error .text").innerText`))
	b.await(all(has(60, ".line"), has(1, ".message")))
}

func TestLastTwoDaysAreAClickAway(t *testing.T) {
	s, b := start(t)
	s.store("api", every(time.Millisecond, 11*time.Hour+500*time.Millisecond, 11*time.Hour, slog.LevelError, "backup failed"))
	for _, age := range []time.Duration{3 * time.Hour, time.Hour, 0} {
		s.store("api", every(time.Second, age+time.Second, age, slog.LevelError, "routine"))
	}
	b.open(s.url)
	b.check("!" + shows("#messages", "backup failed"))
	b.click(`.switch [href$="48h"]`)
	b.await(all(has(49, "#chart > div"), shows(".message", "backup failed"), shows(".message .count", "500"), shows("tbody", "503")))
	b.check(all(`location.search == "?since=48h"`, has(4, "#chart rect.error")))
}

func TestNewErrorShowsInAServicesFirstHour(t *testing.T) {
	s, b := start(t)
	for i := range 30 {
		word := strings.Repeat(string(rune('g'+i%20)), 3+i/20)
		s.store("api", every(20*time.Second, 9*time.Minute, 0, slog.LevelError, fmt.Sprint(word, " broke ", word)))
	}
	s.log("api", slog.LevelError, "out of memory", 1)
	b.open(s.url)
	b.check(all(shows("#messages", "out of memory"), shows("#messages", "and 7 more")))
	b.click("#more-error a")
	b.await(has(31, ".message"))
}
