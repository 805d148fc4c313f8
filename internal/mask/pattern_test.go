package mask

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const names = "ann bob cy dee jared"

// each returns format with each of the words in place of its %s.
func each(format, words string) (messages []string) {
	for word := range strings.SplitSeq(words, " ") {
		messages = append(messages, fmt.Sprintf(format, word))
	}
	return messages
}

func TestMessagesOfOneStatementFold(t *testing.T) {
	var sparse, goods []string
	for i := range manyVariants {
		goods = append(goods, fmt.Sprintf("no stock left of %c%c", 'g'+i/10, 'g'+i%10))
	}
	for _, name := range strings.Fields(names + " eve") {
		sparse = append(sparse, each("user "+name+" has put %s in cart 7", "tea jam oil rye ale")...)
	}
	for want, messages := range map[string][]string{
		"order <*> shipped":                 each("order %s shipped", "1 22"),
		"Invalid user <*> from <*>":         each("Invalid user %s from 10.0.0.1", names+" eve"),
		"user <*> logged in":                each("user %s logged in", names+" eve"),
		"session closed for user <*>":       each("session closed for user %s", "ann jared"),
		`json: unknown field "<*>"`:         each(`json: unknown field "%s"`, "a b c d e"),
		"connection from <*> (<*>) refused": each("connection from 10.0.0.1 (%s) refused", "a.example.com  gateway"),
		"backup has sent <*> <*>":           each("backup has sent 12 %s", "KB MB bytes"),
		"no stock left of <*>":              goods,
		"user <*> has put <*> in cart <*>":  sparse,
	} {
		if got := slices.Compact(Patterns(messages)); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestConstantsAndCodesNeverFold(t *testing.T) {
	for _, messages := range [][]string{
		each("payment %s", "taken failed refunded due late void"),
		each("failed to %s the file", "open read write close sync stat"),
		each("failed to %s row 7", "open read write close sync stat"),
		each("failed to get %s", "client keys token password session connector user group role policy secret "+
			"config schema lease lock node pod volume route quota plan invoice order cart price"),
		each("failed to load user %s", "settings roles groups avatar history mail"),
		each("failed to load %s", "config /etc/app.conf"),
		each("payment for order 7 was %s", "taken failed refunded cancelled authorized captured"),
		each("the job 7 ended: exit status %s", "1 2 3 4 5 137"),
		each("query 7 has failed (SQLSTATE %s)", "42703 23505 40001 40P01 57014 53300"),
		each(`load: pq: relation "x" is not usable (%s)`, "42703 23505 40001 42P01 57014 P0001"),
		each("cannot reach the host 10.0.0.1, %s", "ECONNREFUSED ETIMEDOUT EPIPE ENOENT EACCES EAGAIN"),
		each("call 7: rpc error: code = %s desc = no", "Unavailable Internal NotFound Aborted Unknown"),
		each("task 7 has raised %s here", "KeyError ValueError IOException TypeError OSError"),
		each("cannot read the file /tmp/x: %s", "timeout busy corrupt missing empty"),
		each("request for /a ended in HTTP %s", "400 401 403 404 500 502"),
	} {
		var want []string
		for _, m := range messages {
			want = append(want, Variables(m))
		}
		got := Patterns(messages)
		if diff := cmp.Diff(want, got); diff != "" || len(slices.Compact(got)) != len(messages) {
			t.Errorf("%q (-want +got):\n%s", got, diff)
		}
	}
}

func TestPatternsDoNotDependOnOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(names + " user for 7 k=v () é")
	for range 20 {
		messages := make([]string, 300)
		for i := range messages {
			messages[i] = fmt.Sprint("saw ", words[r.IntN(len(words))], " and ", words[r.IntN(len(words))], " at ", words[r.IntN(len(words))])
		}
		want := Patterns(messages)
		slices.Reverse(messages)
		slices.Reverse(want)
		if diff := cmp.Diff(want, Patterns(messages)); diff != "" {
			t.Fatal(diff)
		}
	}
}

func BenchmarkPatterns(b *testing.B) {
	for name, format := range map[string]string{"numbers": "order %[1]d of cart %[1]d has been shipped", "words": "Invalid user %[2]s from 10.0.0.%[1]d port 22",
		"long": "query %[2]s has %[1]d rows: " + strings.Repeat("select %[2]s from x ", 50)} {
		messages := make([]string, 1000)
		for i := range messages {
			messages[i] = fmt.Sprintf(format, i, string([]byte{'g' + byte(i%10), 'g' + byte(i/10%10), 'g' + byte(i/100)}))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Patterns(messages)
			}
		})
	}
}
