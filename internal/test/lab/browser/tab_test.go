package browser

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/redislog/redislog/internal/test/redistest"
)

// chromium is started by the first test that needs it, and shared.
var chromium = sync.OnceValues(func() (context.Context, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(ctx)
	stopChromium = func() { chromedp.Cancel(ctx); cancel(); stop() }
	return ctx, chromedp.Do(ctx)
})

var stopChromium = func() {}

func TestMain(m *testing.M) {
	flag.Set("test.parallel", "4") // they mostly wait for the next poll
	defer func() { stopChromium() }()
	m.Run()
}

// A tab is a window of 1280 by 720 that ends with its test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	ctx, err := chromium()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skip("install chromium to run this test:", err)
	} else if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)

	// Every test also checks that nothing throws or breaks the Content-Security-Policy.
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				t.Errorf("console: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		chromedp.Cancel(ctx)
		<-done
	})
	b := tab{t, ctx}
	b.resize(1280, 720)
	return b
}

func (b tab) resize(width, height int64) { b.t.Helper(); b.do(chromedp.EmulateViewport(width, height)) }

func call[P, R any](b tab, command cdp.Command[P, R], params P) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, command, params); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

// filter puts text in the filter, as pasting over what is there does.
func (b tab) filter(text string) {
	b.t.Helper()
	b.run(fmt.Sprintf(`filter.q.select(); document.execCommand(%q ? "insertText" : "delete", false, %[1]q)`, text))
}

func eval[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// check wants a JavaScript condition to hold now.
func (b tab) check(condition string) {
	b.t.Helper()
	if !eval[bool](b, "!!("+condition+")") {
		b.t.Fatalf("this does not hold: %s", condition)
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) open(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }

func (b tab) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b tab) run(script string) { b.t.Helper(); b.do(chromedp.Evaluate[chromedp.Void](script)) }

// await waits for a JavaScript condition, even across a navigation.
func (b tab) await(condition string) {
	b.t.Helper()
	redistest.Eventually(b.t, condition, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+condition+")"))
		return holds
	})
}

// shows is the condition that an element has text where a person can see it.
func shows(selector, text string) string {
	return fmt.Sprintf("document.querySelector(%q).innerText.includes(%q)", selector, text)
}

// inSight is the condition that the first element to match is on the screen, with nothing over it.
func inSight(selector string) string {
	return fmt.Sprintf(`(node => { const box = node.getBoundingClientRect()
		return node.contains(document.elementFromPoint(box.left + 8, box.top + 4)) })(document.querySelector(%q))`, selector)
}

// has is the condition that n elements match.
func has(n int, selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length == %d", selector, n)
}

func all(conditions ...string) string { return "(" + strings.Join(conditions, ") && (") + ")" }
