package read

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/test/redistest"
)

// testKeys gives every name one severity, whose plain form is the keys "list" and "n".
type testKeys struct{ schema.Keys }

func (testKeys) Names() string                { return "index" }
func (testKeys) Clean(name string) string     { return name }
func (testKeys) Patterns() (book, own string) { return "ours:*", "" }

func (testKeys) Streams(_ string, tagged bool) []schema.Stream {
	if tagged {
		return []schema.Stream{{Recent: "unused"}}
	}
	return []schema.Stream{{Recent: "list", Counter: "n"}}
}

func (testKeys) Owner(key string) (name string, tagged, ok bool) {
	name, ok = strings.CutPrefix(key, "ours:")
	return name, false, ok
}

func TestScanOfALargeRedisGoesOnInBoundedSteps(t *testing.T) {
	const names, others = 100, scanKeys * 3 / 2
	client := redistest.Start(t).Client()
	var pairs []string
	for i := range others {
		pairs = append(pairs, fmt.Sprint("other:", i), "")
	}
	for i := range names {
		pairs = append(pairs, fmt.Sprint("ours:", i), "")
	}
	if err := client.MSet(t.Context(), pairs).Err(); err != nil {
		t.Fatal(err)
	}
	r := &Reader{Client: client, Keys: testKeys{}}
	found := func() int {
		streams, err := r.possible(t.Context(), Query{})
		if err != nil {
			t.Fatal(err)
		}
		return len(streams) / 2 // in both forms
	}

	first := found()
	if first == 0 || first == names || !r.Partial() {
		t.Errorf("the first step found %d of %d names, Partial = %t; want some", first, names, r.Partial())
	}
	if again := found(); again != first {
		t.Errorf("found %d names and then %d: scanned again too soon", first, again)
	}
	for _, step := range []string{"the end of the pass", "the start of the next"} {
		r.scanned = time.Time{}
		if n := found(); n != names || r.Partial() {
			t.Errorf("%s found %d of %d names, Partial = %t", step, n, names, r.Partial())
		}
	}
}
