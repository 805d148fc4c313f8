package writer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/store"
)

// A recordingStore notes the messages that the fake store takes.
type recordingStore struct {
	fakeStore
	stored *[]string
}

func (s recordingStore) Write(ctx context.Context, parts []*store.Part) error {
	err := s.fakeStore.Write(ctx, parts)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range parts {
		for l := range p.Batch.Lines() {
			if p.Done {
				*s.stored = append(*s.stored, line.Parse(l.String(), 0).Message)
			}
		}
	}
	return err
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestWhateverFailsAWaitingCallLeavesNoEarlierLineNowhere(t *testing.T) {
	const callers, calls = 3, 30 // under the limit, so that no line is superseded
	for seed := range uint64(100) {
		inBubble(t, 0, 100*ms, func(r *rig) {
			var stored []string
			r.store = recordingStore{fakeStore{r}, &stored}
			faults := rand.New(rand.NewPCG(seed, 0))
			r.distance = func() time.Duration {
				r.err, r.foreign = oneOf(faults, nil, nil, errors.New("OOM")), oneOf(faults, nil, nil, errors.New("WRONGTYPE"))
				return oneOf(faults, ms, ms, ms, 50*ms, timeout, 400*ms)
			}
			isNowhere := func(message string) bool {
				r.mu.Lock()
				defer r.mu.Unlock()
				return !slices.Contains(stored, message) && !slices.Contains(r.printed, message)
			}

			var all sync.WaitGroup
			for caller := range uint64(callers) {
				all.Go(func() {
					random := rand.New(rand.NewPCG(seed, caller+1))
					var logged []string
					for i := range calls {
						time.Sleep(oneOf(random, 0, 0, 10*ms, 100*ms, timeout))
						call := oneOf(random, info, urgent, fatal, buffered, Call{Severity: 1}, Call{Waits: true, ThroughLog: true})
						logged = append(logged, fmt.Sprint(caller, i))
						if took := r.log(call, logged[i]); took > timeout {
							r.t.Errorf("seed %d: %+v took %v", seed, call, took)
						}
						if call.Waits && slices.ContainsFunc(logged, isNowhere) {
							r.t.Errorf("seed %d: a line is neither stored nor printed after %+v", seed, call)
						}
					}
				})
			}
			all.Wait()
			check(r.t, "Flush", nil, r.Flush(r.t.Context()))
			check(r.t, "lines stored", callers*calls, len(stored))
			check(r.t, "Stats", Stats{Accepted: callers * calls, Written: callers * calls}, r.Stats())
		})
	}
}
