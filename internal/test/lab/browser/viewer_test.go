package browser

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
	"github.com/redislog/redislog/viewer"
)

// A site is an application that mounts the viewer in several ways.
type site struct {
	url     string
	redis   *redistest.Server
	failing atomic.Bool // it answers as a proxy would without it
}

func newSite(t *testing.T) *site {
	s := &site{redis: redistest.Start(t)}
	page := viewer.New(redislog.NewReader(s.redis.Client()))
	mux := http.NewServeMux()
	mux.Handle("/{$}", page)
	mux.Handle("/bare", page)
	mux.Handle("/admin/logs/", page)
	mux.Handle("/stripped", http.StripPrefix("/stripped", page))
	mux.Handle("/stripped/", http.StripPrefix("/stripped/", page))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.failing.Load() {
			http.Error(w, "bad gateway", http.StatusBadGateway)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) logger(name string) *slog.Logger {
	return slog.New(redislog.NewHandler(s.redis.Client(), redislog.WithName(name)))
}

func TestLiveUnderAnyPrefix(t *testing.T) {
	s, b := newSite(t), newTab(t)
	for _, path := range []string{"/", "/bare", "/admin/logs/", "/stripped", "/stripped/"} {
		b.open(s.url + path)
		s.logger("api").Info("at " + path + ".")
		b.await(shows("#recent", "at "+path+"."))
		b.await(`getComputedStyle(view).display == "grid"`)
		b.click("#services tbody th a")
		b.await(`location.pathname + location.search == "` + path + `?name=api" && ` + shows(".scope", "api"))
	}
}

func TestPauseHoldsThePage(t *testing.T) {
	s, b := newSite(t), newTab(t)
	b.open(s.url)
	b.click("#pause")
	b.await(shows("#state", "paused"))
	s.logger("api").Info("meanwhile")
	b.run(`window.waited = false; setTimeout(() => waited = true, 2500)`) // two polls
	b.await("waited && !" + shows("#recent", "meanwhile"))
	b.click("#pause")
	b.await(shows("#recent", "meanwhile"))
}

func TestFiltersWorkByKeyboardAndAreInTheURL(t *testing.T) {
	s, b := newSite(t), newTab(t)
	log := s.logger("api")
	log.Info("cart saved")
	log.Error("charge failed", "path", "/cart")
	log.Error("disk full")
	b.open(s.url)
	b.do(chromedp.KeyEvent("/"))
	b.await(`document.activeElement.name == "q"`)
	// Unlike a keyboard, the driver types the slash even though the page prevents it.
	b.do(chromedp.KeyEvent(kb.Backspace + "cart"))
	b.await(shows("#recent", "cart saved") + " && !" + shows("#recent", "disk full"))
	b.await(`document.activeElement.value == "cart"`)
	b.do(chromedp.SendKeys(chromedp.CSS("select"), "e"))
	narrowed := `location.search == "?level=error&q=cart" && document.querySelectorAll(".line").length == 1 && ` + shows("#recent", "charge failed")
	b.await(narrowed)
	b.do(chromedp.Reload())
	b.await(narrowed + ` && document.querySelector("select").value == "error"`)
}

func TestUpdatesKeepWhatIsInUse(t *testing.T) {
	s, b := newSite(t), newTab(t)
	log := s.logger("api")
	log.Info("first", "order", 1042)
	b.open(s.url)
	b.click(".message summary")
	b.do(chromedp.Focus(chromedp.CSS(".line summary")), chromedp.KeyEvent(kb.Enter))
	b.run(`window.row = document.querySelector(".line"); getSelection().selectAllChildren(row.querySelector("dd"))`)
	for range 150 {
		log.Info("flood")
	}
	b.await(shows("#recent", "51 skipped") + " && " + shows("#common", "150"))
	b.await(`row.isConnected && row.open && row.contains(document.activeElement) && getSelection() == "1042"`)
	b.await(`row.getBoundingClientRect().top < innerHeight`)
	b.await(shows(".message[open] dl", "1042"))
}

func TestLoggedMarkupStaysText(t *testing.T) {
	s, b := newSite(t), newTab(t)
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
		b.do(chromedp.Reload())
	}
}

func TestOutagesAreToldApartAndEnd(t *testing.T) {
	s, b := newSite(t), newTab(t)
	s.logger("api").Info("before")
	b.open(s.url)

	s.redis.Kill()
	b.await(shows("#alerts", "Cannot reach Redis") + " && lost.hidden && " + shows(".outdated", "before"))
	s.redis.Restart()
	s.logger("api").Info("after")
	b.await(shows("#state", "live") + " && " + shows("#recent", "after") + ` && !document.querySelector("#down, .outdated")`)

	s.failing.Store(true)
	b.await(shows("#alerts", "lost its server") + " && !window.down && " + shows("#recent", "after"))
	s.failing.Store(false)
	b.await(shows("#state", "live") + " && lost.hidden")
}

func TestWorksWithoutJavaScript(t *testing.T) {
	s, b := newSite(t), newTab(t)
	s.logger("api").Info("cart saved", "order", 1042)
	s.logger("api").Info("signed in")
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.open(s.url + "/bare")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "cart"+kb.Enter))
	b.await(`document.readyState == "complete" && pause.hidden && !` + shows("#recent", "signed in"))
	b.click(".line summary")
	b.await(shows(".line dl", "1042"))
}
