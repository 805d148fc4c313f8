package read

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/redislog/redislog/internal/test/redistest"
)

const listLimit = 100

// A rig is one list, written and polled in lockstep.
type rig struct {
	*testing.T
	server   *miniredis.Miniredis
	follower *follower
}

func newRig(t *testing.T) rig {
	server, client := redistest.Mini(t)
	return rig{t, server, &follower{Reader: &Reader{Client: client, Keys: testKeys{}}, Query: Query{Names: []string{"api"}}}}
}

// push writes as the book's code does.
func (r rig) push(lines ...string) {
	for _, line := range lines {
		r.server.Lpush("list", line)
		if list, _ := r.server.List("list"); len(list) > listLimit {
			r.server.Pop("list")
		}
	}
}

// log writes as a handler does.
func (r rig) log(lines ...string) {
	r.push(lines...)
	r.server.Incr("n", len(lines))
}

// replace leaves Redis as if only lines had ever been logged.
func (r rig) replace(lines ...string) {
	r.server.FlushAll()
	r.log(lines...)
}

func (r rig) expect(skipped int64, want ...string) {
	r.Helper()
	entries, err := r.follower.next(r.Context(), true)
	if err != nil {
		r.Fatal(err)
	}
	var got []string
	var gotSkipped int64
	for _, e := range entries {
		got, gotSkipped = append(got, e.Raw), gotSkipped+e.Skipped
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || gotSkipped != skipped {
		r.Fatalf("skipped %d, want %d; lines (-want +got):\n%s", gotSkipped, skipped, diff)
	}
}

// timed returns the lines of the seconds from first up to end.
func timed(first, end int) (lines []string) {
	for i := first; i < end; i++ {
		lines = append(lines, fmt.Sprintf(`{"time":%q}`, time.Unix(int64(1e9+i), 0).UTC().Format(time.RFC3339)))
	}
	return lines
}

func TestEveryLineComesOnceOrIsCountedAsSkipped(t *testing.T) {
	for _, distinct := range []int{1, 2, 1000} {
		r, random := newRig(t), rand.New(rand.NewPCG(1, uint64(distinct)))
		r.log("old")
		r.expect(0)
		for range 60 {
			lines := make([]string, random.IntN([]int{2, 20, 250}[random.IntN(3)]))
			for i := range lines {
				lines[i] = fmt.Sprint(random.IntN(distinct))
			}
			r.log(lines...)
			skipped := max(len(lines)-listLimit, 0)
			r.expect(int64(skipped), lines[skipped:]...)
		}
	}
}

func TestAfterRedisLosesData(t *testing.T) {
	for _, c := range []struct {
		name      string
		now, want []string
		skipped   int64
	}{
		{"flush", timed(900, 903), timed(900, 903), 0},
		{"flush, and the list outrun", timed(900, 1050), timed(950, 1050), 50},
		{"flush, and the counter back where it was", timed(900, 1200), timed(1100, 1200), 0},
		{"failover", timed(0, 297), nil, 0},
		{"failover, then fewer lines than were lost", slices.Concat(timed(0, 297), timed(900, 902)), timed(900, 902), 0},
		{"failover, then as many", slices.Concat(timed(0, 297), timed(900, 903)), timed(900, 903), 0},
		{"failover, then more", slices.Concat(timed(0, 297), timed(900, 960)), timed(900, 960), 0},
		{"restart from an old snapshot", slices.Concat(timed(0, 150), timed(900, 902)), timed(900, 902), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			r.log(timed(0, 300)...)
			r.expect(0)
			r.replace(c.now...)
			r.expect(c.skipped, c.want...)
			r.log("next")
			r.expect(0, "next")
		})
	}
}

func TestOneKeyLost(t *testing.T) {
	for _, key := range []string{"list", "n"} {
		r := newRig(t)
		r.log(timed(0, 300)...)
		r.expect(0)
		r.server.Del(key)
		r.expect(0)
		r.log("next")
		r.expect(0, "next")
	}
}

func TestBesideTheBooksWriter(t *testing.T) {
	r := newRig(t)
	r.push("same")
	r.expect(0)
	r.push("same", "same")
	r.expect(0, "same", "same")
	r.log("ours")
	r.push("theirs")
	r.log("ours")
	r.expect(0, "ours", "theirs", "ours")
	r.push(timed(0, 150)...)
	r.expect(0, timed(50, 150)...)
	r.push(timed(150, 210)...) // more than the first read takes
	r.expect(0, timed(150, 210)...)
	r.expect(0)
}

func TestAListFoundLateGivesOnlyWhatCameSinceTheStart(t *testing.T) {
	r := newRig(t)
	r.follower.started, r.follower.startedAt = true, time.Unix(1e9+5, 0)
	r.push(timed(0, 7)...)
	r.expect(0, timed(5, 7)...)
}
