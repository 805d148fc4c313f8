package browser

import (
	"flag"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/redislog/redislog/cmd/redislog/internal/demo"
)

var shots = flag.String("shots", "", "write screenshots of the demo to this `directory`")

func TestScreenshots(t *testing.T) {
	if *shots == "" {
		t.Skip("give -shots a directory")
	}
	s, b := newSite(t), newTab(t)
	shop, err := demo.Start(t.Context(), s.redis.Client())
	if err != nil {
		t.Fatal(err)
	}
	defer shop.Close()
	s.logger("backup").Handler().Handle(t.Context(), slog.NewRecord(time.Now().Add(-5*time.Hour), slog.LevelInfo, "snapshot uploaded", 0))

	shoot := func(name, scheme string, width, height int64) {
		t.Helper()
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		b.do(chromedp.EmulateViewport(width, height))
		b.await("document.documentElement.scrollWidth <= innerWidth")
		png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(*shots, name+".png"), png, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	b.open(s.url)
	b.run(`document.querySelector(".line.error").open = true`)
	shoot("light", "light", 1280, 720)
	b.run(`document.querySelector(".message").open = true`)
	shoot("dark", "dark", 1280, 720)
	b.open(s.url + "?level=error")
	shoot("phone", "dark", 390, 1500)
	b.open(s.url + "?name=backup")
	shoot("stale", "light", 1280, 480)
	b.open(s.url + "?name=nobody")
	shoot("unknown", "dark", 1280, 480)

	log := s.logger("crawler")
	for i := range 1100 {
		log.Warn("no route to " + netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}).String())
	}
	b.open(s.url + "?name=crawler")
	b.await(shows("#recent", "1,000 skipped"))
	b.run(`document.querySelector(".skipped").scrollIntoView()`)
	shoot("skipped", "light", 1280, 720)
	s.redis.Freeze()
	b.await("window.down")
	shoot("down", "dark", 1280, 480)
	s.redis.Thaw()
	b.await("!window.down")
	s.failing.Store(true)
	b.await("!lost.hidden")
	shoot("lost", "light", 1280, 480)
}
