package writer

import (
	"errors"
	"io"
	"sync"
	"testing"
	"time"
)

type stuck chan struct{}

func (s stuck) Write(p []byte) (int, error) { <-s; return len(p), nil }

// A sluggish writer takes a millisecond over each line.
type sluggish struct{ io.Writer }

func (s sluggish) Write(p []byte) (int, error) { time.Sleep(ms); return s.Writer.Write(p) }

func TestBlockedNoticesHoldACallWithNoLineToPrintOnlyAMoment(t *testing.T) {
	inBubble(t, time.Second, 0, func(r *rig) {
		notices := make(stuck)
		defer close(notices)
		r.fallback = NewFallback(io.Discard, notices, "app")
		check(r.t, "the first call", timeout+fallbackPatience, r.log(info, "first"))
		check(r.t, "the second", 0, r.log(info, "second"))
	})
}

func TestFlushWaitsOnlyAMomentBehindABlockedFallback(t *testing.T) {
	inBubble(t, ms, 0, func(r *rig) {
		lines := make(stuck)
		defer close(lines)
		r.fallback = NewFallback(lines, lines, "app")
		go r.log(fatal, "stored, and being printed")
		time.Sleep(time.Second)
		start := time.Now()
		check(r.t, "Flush", nil, r.Flush(r.t.Context()))
		check(r.t, "its time", fallbackPatience, time.Since(start))
	})
}

func TestAGoroutineThatKeepsLoggingCannotKeepTheFallback(t *testing.T) {
	inBubble(t, 0, 0, func(r *rig) {
		r.fallback = NewFallback(sluggish{io.Discard}, io.Discard, "app")
		r.set(ms, errors.New("OOM"))
		r.log(info, "timed out")
		var busy sync.WaitGroup
		busy.Go(func() {
			for range 100 {
				r.log(info, "busy")
			}
		})
		time.Sleep(ms / 2)
		check(r.t, "the rest of the other's line, its own, and the other's next at most", true, r.log(info, "once") < 3*ms)
		busy.Wait()
	})
}

func TestAStoredErrorWaitsForEarlierLinesThatAForeignKeyTurnedAway(t *testing.T) {
	inBubble(t, ms, time.Hour, func(r *rig) {
		r.fallback = NewFallback(sluggish{r}, io.Discard, "app")
		r.foreign = errors.New("WRONGTYPE")
		r.log(buffered, "earlier")
		r.log(urgent, "last")
		r.checkPrinted("earlier")
		r.foreign = nil
	})
}

func TestARecoveryNoticeHoldsNoStoredCall(t *testing.T) {
	inBubble(t, 400*ms, 0, func(r *rig) {
		r.fallback = NewFallback(io.Discard, sluggish{r}, "app")
		r.log(info, "late")
		time.Sleep(time.Second)
		r.set(ms, nil)
		r.log(info, "finds Redis well")
		time.Sleep(ms + ms/2)
		r.set(0, nil)
		check(r.t, "a call while the notice is being written", 0, r.log(info, "stored"))
		time.Sleep(ms)
		r.checkPrinted("BEGAN", "ENDED")
	})
}

func TestAWaitingCallDuringCloseTakesEarlierLinesAlong(t *testing.T) {
	for _, tc := range []struct {
		distance, took time.Duration
		written        uint64
		printed        []string
	}{
		{20 * ms, 19 * ms, 1, []string{"last"}},
		{time.Second, timeout, 0, []string{"last", "BEGAN", "earlier"}},
	} {
		inBubble(t, tc.distance, time.Hour, func(r *rig) {
			r.log(buffered, "earlier")
			go r.Close(r.t.Context())
			time.Sleep(ms)
			check(r.t, "the call", tc.took, r.log(urgent, "last"))
			check(r.t, "written", tc.written, r.Stats().Written)
			r.checkPrinted(tc.printed...)
			check(r.t, "the next call", 0, r.log(urgent, "next"))
		})
	}
}

func TestACallDuringCloseDoesNotWaitForABlockedQueue(t *testing.T) {
	inBubble(t, ms, 0, func(r *rig) {
		r.foreign = errors.New("WRONGTYPE")
		r.log(info, "finds the key")
		go r.Close(r.t.Context())
		time.Sleep(10 * ms)
		check(r.t, "the call", 0, r.log(urgent, "last"))
	})
}
