package term

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTableAlignsAndCutsByColumns(t *testing.T) {
	var b strings.Builder
	Screen{Columns: 30}.Print(&b, Table{
		{{Text: "日本"}, {Text: "1", Right: true}, {Text: strings.Repeat("語", 11)}},
		{{Text: "\n"}, {Text: "22"}, {Text: strings.Repeat("x", 21), Whole: true}},
		{{}, {Text: "dial tcp: connect: connection refused", KeepEnd: true, Note: "a"}},
	})
	if diff := cmp.Diff("日本   1  語語語語語語語語語…\n\\n    22  xxxxxxxxxxxxxxxxxxxxx\n      dial … refused  a\n", b.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestColourNeedsATerminalAndNoObjection(t *testing.T) {
	coloured := func(path, key, value string) bool {
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			t.Skip(err)
		}
		defer f.Close()
		return ScreenOf(f, func(k string) string { return map[string]string{key: value}[k] }).Colour
	}
	const terminal = "/dev/ptmx"
	got := []bool{coloured(os.DevNull, "", ""), coloured(terminal, "NO_COLOR", "1"), coloured(terminal, "TERM", "dumb")}
	want := []bool{false, false, false}
	if _, err := os.Stat("/dev/pts"); err == nil { // where a new terminal has a size at once
		got, want = append(got, coloured(terminal, "", "")), append(want, true)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
