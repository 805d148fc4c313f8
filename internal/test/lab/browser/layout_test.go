package browser

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/redislog/redislog"
)

// drawn is an expression for the characters of an element that are not clipped or covered.
func drawn(selector string) string {
	return fmt.Sprintf(`{
		const node = document.querySelector(%q), walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range()
		node.scrollIntoView({ block: "center" })
		let text = ""
		while (walker.nextNode()) for (let i = 0; i < walker.currentNode.length; i++) {
			range.setStart(walker.currentNode, i), range.setEnd(walker.currentNode, i + 1)
			const box = range.getBoundingClientRect()
			if (document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2) == walker.currentNode.parentNode) text += range
		}
		text
	}`, selector)
}

func TestNamesAndMessagesCanBeToldApart(t *testing.T) {
	s, b := start(t)
	const message = "could not reserve stock for the order because the warehouse did not answer"
	s.log("checkout-service-eu", slog.LevelError, message, 2)
	s.log("a-very-long-name-of-the-checkout-service-us", slog.LevelWarn, message, 1)
	b.open(s.url)
	for _, width := range []int64{1280, 375} {
		b.resize(width, 720)
		b.check("document.documentElement.scrollWidth <= innerWidth && view.scrollWidth <= view.clientWidth")
		for selector, want := range map[string]string{
			"tbody tr:first-child .name": "ice-eu", ".message.error .name": "checkout-service-eu", ".line.error .name": "checkout-service-eu",
			"tbody tr:last-child .name": "ice-us", ".message.warning .name": "ice-us", ".line.warning .name": "ice-us",
			".message .text": "thewarehouse", ".line .text": "thewarehouse",
		} {
			if got := strings.ReplaceAll(eval[string](b, drawn(selector)), " ", ""); !strings.Contains(got, want) {
				t.Errorf("at %d px %s shows %q, without %q", width, selector, got, want)
			}
		}
	}
}

func TestWorstServiceComesFirst(t *testing.T) {
	s, b := start(t)
	for i := range 10 {
		s.log(fmt.Sprint("a", i), slog.LevelError, "failure", 1)
	}
	s.log("chatty", slog.LevelInfo, "served", 9000)
	s.log("zone", slog.LevelError, "failure", 5000)
	b.open(s.url)
	b.check(all(shows("tbody tr", "5,000"), shows("tbody tr:last-child", "chatty")))
}

func TestOddLinesAreLabelledRightly(t *testing.T) {
	s, b := start(t)
	s.store("api", []slog.Record{
		record(time.Now(), slog.LevelInfo, ""),
		record(time.Now(), slog.LevelWarn, "שגיאה Redis בחיבור"),
		record(time.Now(), redislog.LevelCritical, "crash", "trace", "one\r\n\ttwo\r\n"),
		record(time.Now().Add(24*time.Hour), slog.LevelError, "tomorrow"),
	})
	b.open(s.url)
	b.run(`document.querySelectorAll(".line summary").forEach(row => row.click())`)
	b.check(all(shows(".line.info summary", "(no message)"), shows(".message.info summary", "(no message)")))
	b.check(all(shows(".line.critical .facts", "critical from api"), shows(".line.critical dd", "one\n\ttwo"), "!"+shows(".line.critical dd", `\r`)))
	b.check(`/^\d{4}-\d\d-\d\d \d\d:/.test(document.querySelector(".line.error time").innerText)`)
	b.check(`/^\d\d:\d\d:\d\d$/.test(document.querySelector(".line.info time").innerText) && !lines.querySelector("h3")`)
	// Read from the right, the first word is to the right of the last.
	b.check(`[".line.warning .text bdi", ".line.warning pre"].every(selector => {
		const text = document.querySelector(selector).firstChild, range = new Range()
		const left = i => (range.setStart(text, i), range.setEnd(text, i + 1), range.getBoundingClientRect().left)
		return left(0) > left(text.length - 1)
	})`)
}

func TestTimesAreInTheReadersZone(t *testing.T) {
	s, b := start(t)
	call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	at := time.Now().UTC()
	utc, local := at.Format(time.TimeOnly), at.Add(330*time.Minute).Format(time.TimeOnly)
	s.store("api", []slog.Record{record(at, slog.LevelInfo, "hello")})
	b.open(s.url)
	b.click(".line summary")
	b.await(all(shows("#zone", "GMT+5:30"), shows(".line summary", local), shows(".line .facts", local), shows(".line .facts", utc)))
	b.click("#zone")
	b.await(all(shows("#zone", "UTC"), shows(".line summary", utc)))
	b.do(chromedp.Reload())
	b.await(all(shows("#zone", "UTC"), shows(".line summary", utc)))
}

func TestKeyboardReachesEverythingInFewSteps(t *testing.T) {
	s, b := start(t)
	for i := range 32 {
		s.log(fmt.Sprintf("s%02d", i), slog.LevelError, "failure", 1)
	}
	b.open(s.url)
	for tabs := 0; !eval[bool](b, `lines.contains(document.activeElement)`); tabs++ {
		if tabs == 18 {
			t.Fatal("the first line is more than 18 Tabs away")
		}
		b.press(kb.Tab)
	}
	b.press(kb.ArrowDown + kb.Enter)
	b.await(has(1, ".line:nth-child(2) [open]"))

	b.do(chromedp.Focus(chromedp.CSS("tbody a")))
	b.press(kb.End)
	for range 12 {
		b.press(kb.ArrowUp)
		b.check(inSight("tbody :focus"))
	}
	b.press(kb.Enter)
	b.await(all(shows(".scope", "s19"), inSight("tbody :focus")))

	b.do(chromedp.Reload())
	b.press(kb.Tab + kb.Tab + kb.Tab)
	b.check(inSight("nav :focus"))
	b.press(kb.Enter)
	b.check(`lines.contains(document.activeElement)`)
	b.press("/")
	b.check(`document.activeElement == filter.q`)
}

func TestNothingIsCoveredOnAPhone(t *testing.T) {
	s, b := start(t)
	b.resize(375, 667)
	s.log("api", slog.LevelError, "failure #", 60)
	b.open(s.url)
	for _, section := range []string{"#common", "#services", "#recent"} {
		b.click(`nav [href="` + section + `"]`)
		b.await(inSight(section + " h2"))
	}
	s.redis.Kill()
	b.await(inSight("#down"))
}
