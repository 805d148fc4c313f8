package browser

import (
	"bufio"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/redislog/redislog/internal/test/redistest"
)

var shots = flag.String("shots", "", "write screenshots to this `directory`")

// serveDemo runs the command's demo until the test ends, and returns its URL.
func serveDemo(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "redislog")
	build := exec.Command("go", "build", "-o", program, "./cmd/redislog")
	build.Dir = "../../../.."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	demo := exec.CommandContext(t.Context(), program, "demo", "--serve", "--listen", "127.0.0.1:0")
	out := redistest.Must(demo.StdoutPipe())
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { demo.Wait() })
	return strings.Fields(redistest.Must(bufio.NewReader(out).ReadString('\n')))[1]
}

// shoot saves the page as NAME-light.png and NAME-dark.png.
func (b tab) shoot(name string) {
	b.t.Helper()
	for _, scheme := range []string{"light", "dark"} {
		call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		png := redistest.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
		if err := os.WriteFile(filepath.Join(*shots, name+"-"+scheme+".png"), png, 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestScreenshots(t *testing.T) {
	if *shots == "" {
		t.Skip("give -shots a directory")
	}
	s, b := start(t)
	demo := serveDemo(t)
	b.open(demo)
	b.shoot("page")
	b.click(".message summary")
	b.await(shows(".message .body", "Link to this message"))
	b.shoot("cause")
	b.open(demo + "?since=48h")
	b.click(".line.error summary")
	b.shoot("days")

	b.resize(375, 1500)
	b.open(demo)
	b.click(".message summary")
	b.await(shows(".message .body", "Link to this message"))
	b.shoot("phone")

	b.resize(1280, 720)
	b.open(s.url)
	b.shoot("empty")
	b.resize(375, 667)
	s.stream("api", 100)
	for i := range 12 {
		s.log(fmt.Sprint("checkout-service-", i), slog.LevelError, "could not reserve stock for order # because the warehouse did not answer", 1+i*i*i)
	}
	b.await(shows("#services", "1,332"))
	b.shoot("fleet-phone")
	b.resize(1280, 720)
	b.shoot("fleet")
	b.resize(375, 667)
	b.click(".line:nth-child(30) summary")
	s.redis.Freeze()
	defer s.redis.Thaw()
	b.await("window.down")
	b.shoot("down")
}
