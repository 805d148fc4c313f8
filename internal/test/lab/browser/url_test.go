package browser

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/redislog/redislog"
)

func TestURLIsTheView(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelError, "charge failed #", 80)
	s.log("api", slog.LevelError, "disk full", 1)
	s.log("api", slog.LevelInfo, "charge taken", 1)
	b.open(s.url + "/bare?tenant=a%20b")
	b.do(chromedp.SendKeys(chromedp.CSS("select"), "e"))
	b.await(has(81, ".line"))
	b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "charge"))
	const narrowed = "?tenant=a%20b&level=error&q=charge"
	b.await(all(fmt.Sprintf("location.search == %q", narrowed), has(80, ".line")))

	b.click(".line:nth-child(70) summary")
	id := eval[string](b, `document.querySelector(".line:nth-child(70)").id`)
	opened := all(fmt.Sprintf("location.search == %q", narrowed+"&open="+id), inSight(".line [open]"), `filter.level.value == "error" && filter.q.value == "charge"`)
	b.await(opened)
	b.check(fmt.Sprintf(`document.querySelector(".line [open] .body > a").href == location.href + "#%s"`, id))

	b.run("history.back()") // all that was typed is one step
	b.await(all(has(81, ".line"), `filter.q.value == ""`, inSight(".line"), has(0, "[open]")))
	b.run("history.back()")
	b.await(all(has(82, ".line"), `filter.level.value == ""`))
	b.run("history.go(2)")
	b.await(opened)
	b.do(chromedp.Reload())
	b.await(opened)

	b.click(".line [open] dd a")
	b.await(all(`location.search == "?tenant=a%20b&level=error&q=request_id%3dreq-10"`, has(1, ".line"), `filter.q.value == "request_id=req-10"`))
}

func TestLinkedLineBeyondTheNewestHasAGapMark(t *testing.T) {
	s, b := start(t)
	s.logger("api").Error("long ago")
	b.open(s.url)
	link := eval[string](b, `document.querySelector(".line .body > a").href`)
	s.log("api", slog.LevelInfo, "since #", 300, redislog.WithRecentLimit(1000))
	b.await(shows("#lines", "since 299"))
	for _, width := range []int64{1280, 375} {
		b.resize(width, 720)
		b.open("about:blank")
		b.open(link)
		b.await(all(inSight(".line.error .gap"), inSight(".line [open] pre"), shows(".line.error", "lines between are not shown")))
	}
}

func TestCopiedTextFindsItsRow(t *testing.T) {
	s, b := start(t)
	log := s.logger("api")
	log.Info("two  spaces")
	log.Info("a\ttab", "err", "a b")
	log.Info(`exit -1 said "no`, "path", `C:\dir`)
	log.Info("cut short", "trace", fmt.Sprintf("%0400d and more", 7))
	b.open(s.url)
	for _, id := range eval[[]string](b, `[...document.querySelectorAll(".line")].map(row => row.id)`) {
		b.filter("")
		b.await(has(4, ".line"))
		copied := eval[string](b, fmt.Sprintf(`getSelection().selectAllChildren(document.getElementById(%q).querySelector("summary")), getSelection().toString().trim()`, id))
		b.filter(copied)
		b.await(all(has(1, ".line"), fmt.Sprintf("document.getElementById(%q)", id)))
	}
}
