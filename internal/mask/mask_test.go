package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func check(t *testing.T, message, want string, wantAllocs float64) {
	t.Helper()
	var got string
	if allocs := testing.AllocsPerRun(2, func() { got = Variables(message) }); allocs != wantAllocs {
		t.Errorf("%.80q: %v allocations, want %v", message, allocs, wantAllocs)
	}
	buffer := make([]byte, 0, len(want))
	if allocs := testing.AllocsPerRun(1, func() { buffer = Append(buffer[:0], message) }); allocs != 0 || string(buffer) != got {
		t.Errorf("%.80q: Append gives %.80q with %v allocations", message, buffer, allocs)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%.80q (-want +got):\n%s", message, diff)
	}
}

func TestVariablesAreMasked(t *testing.T) {
	for message, want := range map[string]string{
		"dial tcp 10.0.0.1:5432: connect: connection refused":          "dial tcp <*>: connect: connection refused",
		"dial tcp [::1]:5432: i/o timeout":                             "dial tcp [<*>]:<*>: i/o timeout",
		"read tcp 10.0.0.1:5432->10.0.0.2:80: EOF":                     "read tcp <*>-><*>: EOF",
		"lookup api.example.com: no such host":                         "lookup <*>: no such host",
		"open /tmp/x: no such file or directory":                       "open <*>: no such file or directory",
		`copy ../a to C:\Users\b.`:                                     "copy <*> to <*>.",
		`Get "https://example.com/a?b=c&d=e": context canceled`:        `Get "<*>": context canceled`,
		`order "abcdefab-cdef-4bcd-abcd-abcdefabcdef" not found`:       `order "<*>" not found`,
		"commit deadbeef by ann@example.com":                           "commit <*> by <*>",
		"link ab:cd:ef:01:23:ab down":                                  "link <*> down",
		"took 1m2.5s, then 12µs (95%) for -3 rows":                     "took <*>, then <*> (<*>%) for <*> rows",
		"retry #3 of worker-7 in pod api-7d9f8-xvkqz":                  "retry #<*> of worker-<*> in pod api-<*>",
		"id=42 path=/a/b status=503":                                   "id=<*> path=<*> status=503",
		`{"id":42,"status":503}`:                                       `{"id":<*>,"status":503}`,
		"skipped [1 2 3] and [4, 5]":                                   "skipped [<*>] and [<*>]",
		"expired Mon, 02 Jan 2006 15:04:05 or Fri Jul  1 07:07:00 UTC": "expired <*> or <*> UTC",
		"cannot decode 404 bytes, sent 500 MB":                         "cannot decode <*> bytes, sent <*> MB",
		"用户123登录失败":                                                    "用户<*>登录失败",
		"订单456支付超时，重试3次":                                               "订单<*>支付超时，重试<*>次",
		"файл 42 не найден":                                            "файл <*> не найден",
		"bad \xff\xc3 byte 7":                                          "bad \xff\xc3 byte <*>",
		"status: 17 jobs, code 9000":                                   "status: <*> jobs, code <*>",
		"at 3:04:05 PM, 9 a.m. or 11:30am on Monday, January 2":        "at <*>. or <*> on <*>",
		"job 7: exit status 1":                                         "job <*>: exit status 1",
		"column c1 does not exist (SQLSTATE 42703)":                    "column <*> does not exist (SQLSTATE 42703)",
		"ORA-00942 for order ORD-10042":                                "ORA-00942 for order <*>",
		"error: 12 rows lost, error 1.5s, err=10.0.0.1":                "error: <*> rows lost, error <*>, err=<*>",
		"sent code=481516 to 42":                                       "sent code=<*> to <*>",
		"onExtend:1514038530000":                                       "onExtend:<*>",
		"user_42_failed":                                               "user_<*>_failed",
		"cache.miss.42":                                                "cache.miss.<*>",
		"/users/42/orders":                                             "/users/<*>/orders",
	} {
		check(t, message, want, 1)
	}
}

func TestOtherTextIsKept(t *testing.T) {
	for _, message := range []string{
		"", "connection refused", "May fail, e.g. on read/write...retrying", `unknown field "name"`,
		"HTTP 404", "HTTP 500", "HTTP/1.1 404", "status=503", "status:503", "StatusCode: 429", "exit_code 137",
		"got 503 Service Unavailable", "x509: not utf8, int64 or IPv6 in s3:PutObject", "caught java.io.IOException",
		"exit status 2", "exited with code 137", "errno=111", "rc=2", "SQLCODE=-204", "[Errno 2] No such file", "errno: -104", "signal 9 received",
		"SQLSTATE[42S02]", "SQLSTATE 23P01", "Error 1062: duplicate", "error 111 connecting", "failed (os error 13)", "ORA-00942: no table",
		"E11000 duplicate key", "error TS2304", "error 0x80070005", `{"code":-32601}`, "close code=1006", "ErrorCode: 40001", "I am here",
		// Nothing but variables.
		"42", "10.0.0.1:5432", "/tmp/x", "[1, 2]", "1.5s", "ann@example.com", "123e4567-e89b-12d3-abcd-426614174000",
	} {
		check(t, message, message, 0)
	}
}

func TestHugeMessages(t *testing.T) {
	const n = 1 << 18
	check(t, "a"+strings.Repeat(";1", n), "a"+strings.Repeat(";<*>", n), 1)
	for _, unit := range []string{"1 ", "x", "x_", "x=", "/", ".", ", ", "\xc3"} {
		message := strings.Repeat(unit, n)
		check(t, message, message, 0)
	}
}

func TestRandomMessagesStayReadable(t *testing.T) {
	pieces := strings.Split(`a|word|Z|1|404|status|HTTP/|May|s3|é|世| | |.|:|/|\|@|=|_|-|#|,|"|(|://`, "|")
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var b strings.Builder
		for range r.IntN(10) {
			b.WriteString(pieces[r.IntN(len(pieces))])
		}
		message := b.String()
		got := Variables(message)
		if !utf8.ValidString(got) || got != message && !strings.ContainsFunc(got, unicode.IsLetter) ||
			strings.Count(got, "世") != strings.Count(message, "世") {
			t.Fatalf("%q became %q", message, got)
		}
	}
}

func BenchmarkVariables(b *testing.B) {
	for _, bc := range []struct{ name, message string }{
		{"unchanged", "failed to refresh the session: connection reset by peer"},
		{"masked", "dial tcp 10.0.0.1:5432: connect: connection refused"},
		{"10MB", strings.Repeat("row 42 of /tmp/x is broken; ", 10<<20/28)},
	} {
		b.Run(bc.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Variables(bc.message)
			}
		})
	}
}
