package browser

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestLiveUnderAnyPrefix(t *testing.T) {
	s, b := start(t)
	for _, path := range []string{"/", "/bare", "/admin/logs/", "/stripped", "/stripped/"} {
		b.open(s.url + path)
		s.logger("api").Info("at " + path + ".")
		b.await(shows("#recent", "at "+path+"."))
		b.await(`getComputedStyle(view).display == "grid"`)
		b.click("#services tbody th a")
		b.await(`location.pathname + location.search == "` + path + `?name=api" && ` + shows(".scope", "api"))
	}
}

func TestLoggedMarkupStaysText(t *testing.T) {
	s, b := start(t)
	const name, markup = "<u>api</u>", `"></details><img src=x onerror="window.ran=1"><script>window.ran=1</script>`
	b.open(s.url)
	s.logger(name).Error("m"+markup, "k"+markup, "v"+markup, "hidden", "a\u202eb\x1b")
	for range 2 { // as an update, and then as a page
		b.await(shows("#services", name))
		b.click(".line summary")
		b.click(".message summary")
		for _, text := range []string{name, "m" + markup, "k" + markup, "v" + markup, `a\u202eb\x1b`} {
			b.await(shows(".line .body", text) + " && " + shows(".message .body", text))
		}
		b.await(`!window.ran && !document.querySelector("main :is(img, script, u)")`)
		b.open(s.url)
	}
}

func TestOutagesAreToldApartAndEnd(t *testing.T) {
	s, b := start(t)
	s.logger("api").Info("before")
	b.open(s.url)

	s.redis.Kill()
	b.await(shows("#alerts", "Cannot reach Redis") + " && lost.hidden && " + shows("#lines", "before"))
	s.restart()
	s.awaitPolls(3)
	b.check(all("window.down", shows("#lines", "before"), shows("#services", "api"), shows("#common", "before")))
	s.redis.Restart()
	s.logger("api").Info("after")
	b.await(shows("#state", "live") + " && " + shows("#recent", "after") + " && !window.down")

	s.failing.Store(true)
	b.await(shows("#alerts", "lost its server") + " && !window.down && " + shows("#recent", "after"))
	b.click("#pause")
	s.failing.Store(false)
	b.await(all(shows("#state", "paused"), `alerts.innerText.trim() == ""`))
	b.click("#pause")
	b.await(shows("#state", "live"))
}

func TestWorksWithoutJavaScript(t *testing.T) {
	s, b := start(t)
	s.logger("api").Info("cart saved", "order", 1042)
	s.logger("api").Info("signed in")
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(s.url + "/bare?tenant=7")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "cart"+kb.Enter))
	b.await(`document.readyState == "complete" && pause.hidden && !` + shows("#recent", "signed in"))
	b.click(".line summary")
	b.click(".message summary")
	b.click(".message .body a")
	b.await(all(`document.readyState == "complete"`, shows(".message [open] dl", "1042")))
	b.click(".message dd a")
	b.await(all(`location.search == "?tenant=7&q=order%3d1042"`, has(1, ".line")))
}

func TestServersBehindALoadBalancerSendOnlyChanges(t *testing.T) {
	s, b := start(t)
	s.log("api", slog.LevelInfo, "before #", 100)
	s.balance(3)
	b.open(s.url)
	s.awaitPolls(4) // each has sent the page once
	s.logger("api").Info("after")
	b.await(shows("#lines", "after"))
	for _, size := range s.awaitPolls(3) {
		if size > 3000 {
			t.Errorf("a poll for one line took %d bytes", size)
		}
	}
	b.check(has(100, ".line"))
}

func TestPollsCostWhatHasChanged(t *testing.T) {
	s, b := start(t)
	for i := range 30 {
		s.log(fmt.Sprint("service-", i), slog.LevelError, "failure #", 10)
	}
	b.open(s.url)
	// A new minute moves every sparkline, so one of these may be longer.
	if idle := slices.Min(s.awaitPolls(3)); idle > 500 {
		t.Errorf("with nothing new a poll took %d bytes", idle)
	}
	s.awaitPolls(1)
	s.log("service-0", slog.LevelInfo, "request served", 10)
	sizes := s.awaitPolls(2)
	b.await(has(10, ".line.info"))
	if slices.Max(sizes) > 10_000 {
		t.Errorf("with ten new lines polls took %d bytes", sizes)
	}
}

func TestEmptyPageSaysWhatToDo(t *testing.T) {
	s, b := start(t)
	b.open(s.url)
	b.await(all(shows("main", "the Redis at "+s.redis.Addr), shows("main", "redislog.NewHandler"), inSight("#first-steps p:last-child")))
	s.logger("api").Info("hello")
	b.await(all(shows("#lines", "hello"), "!"+shows("main", "redislog.NewHandler")))
}
