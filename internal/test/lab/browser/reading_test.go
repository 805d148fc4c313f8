package browser

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/redislog/redislog"
)

// watch notes where the lines in sight are, and sets moved if one of them is elsewhere after any change.
const watch = `{
	const places = [...document.querySelectorAll(".line")].map(row => [row, row.getBoundingClientRect().top])
		.filter(([row, top]) => row.contains(document.elementFromPoint(row.getBoundingClientRect().left + 8, top + 4)))
	window.watched = places.length
	window.moved = false
	new MutationObserver(() => moved ||= places.some(([row, top]) => !row.isConnected || Math.abs(row.getBoundingClientRect().top - top) > 1))
		.observe(view, { childList: true, subtree: true })
}`

func TestWhatIsInViewStays(t *testing.T) {
	for _, c := range []struct {
		name, begin string
		width       int64
		rate        int
	}{
		{"scrolled", `document.querySelectorAll(".line")[60].scrollIntoView()`, 1280, 10},
		{"scrolled on a phone", `document.querySelectorAll(".line")[60].scrollIntoView()`, 375, 100},
		{"open", `document.querySelector(".line summary").click()`, 1280, 100},
		{"selected", `getSelection().selectAllChildren(document.querySelector(".line .text"))`, 1280, 10},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, b := start(t)
			b.resize(c.width, 720)
			s.log("api", slog.LevelInfo, "before #", 100)
			b.open(s.url)
			b.run(c.begin)
			b.run(watch)
			s.stream("api", c.rate)
			s.awaitPolls(2)
			s.log("api", slog.LevelInfo, "flood #", 150) // Redis trims every line in sight
			s.log("other", slog.LevelError, "failure #", 5)
			b.await(shows("#lines", "failure 4"))
			s.awaitPolls(2)
			b.check(all("watched > 5", "!moved", shows("#state", "reading"), shows("#newest", "errors"), inSight("#reach p")))
		})
	}
}

func TestHeldLinesAreBounded(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelInfo, "before #", 100)
	b.open(s.url)
	b.run(`document.querySelectorAll(".line")[60].scrollIntoView()`)
	b.run(watch)
	for i := range 6 {
		s.log("api", slog.LevelError, fmt.Sprint("flood ", i), 190, redislog.WithRecentLimit(1000))
		b.await(shows("#newest", fmt.Sprintf("%d errors", (i+1)*190%1000)))
	}
	b.check(all("!moved", "lines.children.length <= 1001", shows("#newest", "1,200 lines above, 1,140 errors"), shows("#lines", "Some lines passed")))
	b.click("#newest")
	b.await(all(has(200, ".line"), inSight(".line"), shows("#state", "live"), "newest.hidden"))
}

func TestClosedLineLeavesWordOfWhatIsAbove(t *testing.T) {
	s, b := start(t)
	log := s.logger("api")
	log.Info("first", "order", 1042)
	b.open(s.url)
	b.do(chromedp.Focus(chromedp.CSS(".line summary")))
	b.press(kb.Enter)
	b.run(watch)
	log.Info("second")
	log.Error("third")
	b.await(shows("#newest", "2 lines above, 1 error"))
	b.check(all("!moved", `document.activeElement.closest(".line [open]")`))

	b.press(kb.Enter)
	s.awaitPolls(2)
	b.check(all(shows("#state", "reading"), inSight("#newest")))
	b.filter("-first")
	b.await(all(has(2, ".line"), inSight(".line.error"), shows("#state", "live")))
}

func TestValueOfATrimmedLineStillFindsIt(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelInfo, "before #", 20)
	b.open(s.url)
	b.click(".line:last-child summary")
	s.log("api", slog.LevelInfo, "flood", 1, redislog.WithRecentLimit(1))
	b.await(shows("#lines", "flood"))
	s.awaitPolls(2)
	b.check(`alerts.innerText.trim() == ""`)
	b.filter("request_id=req-1")
	b.await(all(has(1, ".line"), shows(".line", "before 1 "), shows("#reach", "20 skipped")))
}

func TestPausedPageIsFilteredAsItStands(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelInfo, "frozen #", 20)
	s.log("web", slog.LevelInfo, "frozen page", 1)
	b.open(s.url)
	b.click("#pause")
	s.log("api", slog.LevelInfo, "meanwhile #", 200)
	s.awaitPolls(6) // more than the snapshots that are kept unasked
	b.check("!" + shows("main", "meanwhile"))

	b.filter(`"frozen 1"`)
	b.await(has(11, ".line"))
	b.filter("")
	b.await(has(21, ".line"))
	b.click(`#services th a[href$="name=api"]`)
	b.await(all(has(20, ".line"), shows("#state", "paused"), "!"+shows("main", "meanwhile")))

	s.restart()
	b.filter("7")
	b.await(all(shows("#alerts", "Resume to change the view"), has(20, ".line")))
	b.click("#pause")
	b.await(all(shows("#lines", "meanwhile 197"), "unheld.hidden"))
}

func TestRankingHoldsItsOrderWhileAMessageIsOpen(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelError, "timeout", 5)
	s.log("api", slog.LevelError, "disk full", 2)
	b.open(s.url)
	b.click(".message summary")
	s.log("api", slog.LevelError, "disk full", 50)
	b.await(shows("#messages", "52"))
	b.check(shows(".message", "timeout"))
	b.click(".message summary")
	b.await(shows(".message", "disk full"))
}
