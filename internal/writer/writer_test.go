package writer

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog/internal/batch"
	"github.com/redislog/redislog/internal/line"
	"github.com/redislog/redislog/internal/store"
)

// A rig is a Writer on a fake store, in a synctest bubble.
type rig struct {
	*Writer
	t *testing.T

	mu       sync.Mutex
	distance func() time.Duration
	err      error
	foreign  error // about the keys of severity 0
	took     time.Duration
	answers  bool // before the first write has ended
	writes   int
	closes   int
	printed  []string // the messages on the fallback
}

func inBubble(t *testing.T, distance, interval time.Duration, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		r.set(distance, nil)
		r.Writer = New(Config{
			Store: fakeStore{r}, Fallback: NewFallback(r, r, "app"),
			Severities: 2, Limit: 100, Timeout: timeout, Interval: interval,
		})
		test(r)
		r.set(0, nil)
		r.Close(t.Context())
	})
}

func (r *rig) set(distance time.Duration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.distance, r.err = func() time.Duration { return distance }, err
}

type fakeStore struct{ *rig }

func (s fakeStore) Write(_ context.Context, parts []*store.Part) error {
	s.mu.Lock()
	s.writes++
	s.took = s.distance()
	err, foreign := s.err, s.foreign
	s.mu.Unlock()
	time.Sleep(s.took)
	for _, p := range parts {
		if p.Severity == 0 {
			p.Foreign = foreign
		}
		p.Done = err == nil && p.Foreign == nil
	}
	return err
}

func (s fakeStore) RoundTrip() time.Duration { return s.took }
func (s fakeStore) HasAnswered() bool        { return s.answers }
func (s fakeStore) Abandon()                 {}
func (s fakeStore) Close(context.Context)    { s.closes++ }

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	message := line.Parse(strings.TrimSpace(string(p)), 0).Message
	for text, short := range map[string]string{"not confirming": "BEGAN", "are failing": "CAUSE", "succeeding": "SUCCEEDING", "recovered": "ENDED", "closed before": "CLOSED", "superseded": "SUPERSEDED"} {
		if strings.Contains(message, text) {
			message = short
		}
	}
	r.printed = append(r.printed, message)
	return len(p), nil
}

var (
	info     = Call{Waits: true}
	urgent   = Call{Severity: 1, Waits: true, Urgent: true}
	fatal    = Call{Waits: true, Urgent: true, Fatal: true}
	buffered = Call{}
)

// log returns how long the call took.
func (r *rig) log(call Call, message string) time.Duration {
	start, record := time.Now(), batch.NewRecord()
	defer record.Free()
	record.Line.Render(line.Plain, &slog.Record{Message: message})
	r.Add(record, call)
	return time.Since(start)
}

func (r *rig) checkPrinted(want ...string) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	check(r.t, "the fallback", want, r.printed)
}

func check[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAShortJobFarAwayStoresEveryLine(t *testing.T) {
	for _, call := range []Call{info, {Waits: true, ThroughLog: true}} {
		inBubble(t, 80*ms, 0, func(r *rig) {
			for range 10 {
				check(r.t, "the call", 80*ms, r.log(call, "step"))
			}
			check(r.t, "Stats", Stats{Accepted: 10, Written: 10}, r.Stats())
			r.checkPrinted()
		})
	}
}

func TestAServiceFarAwayStopsWaitingBelowError(t *testing.T) {
	inBubble(t, 100*ms, 0, func(r *rig) {
		for range 12 {
			r.log(info, "waits")
		}
		check(r.t, "an error", 100*ms, r.log(urgent, "waits"))
		check(r.t, "a call below Error", 0, r.log(info, "diverted"))
		r.checkPrinted("BEGAN", "diverted")
	})
}

func TestAnOutageCostsOneTimeoutAndItsNoticeComesFirst(t *testing.T) {
	inBubble(t, 0, 0, func(r *rig) {
		r.set(400*ms, errors.New("connection refused"))
		check(r.t, "the first call", timeout, r.log(info, "first"))
		check(r.t, "the second", 0, r.log(urgent, "second"))
		time.Sleep(time.Minute / 2)
		r.set(ms, nil)
		time.Sleep(2 * time.Second)
		check(r.t, "a call after it", ms, r.log(info, "third"))
		check(r.t, "Stats", Stats{Accepted: 3, Written: 3}, r.Stats())
		r.checkPrinted("BEGAN", "first", "second", "CAUSE", "ENDED")
	})
}

func TestAtMostOnePairOfNoticesAMinuteAtAnySteadyDistance(t *testing.T) {
	const minutes = 3
	for _, interval := range []time.Duration{0, 100 * ms} {
		for _, distance := range []time.Duration{15 * ms, 20 * ms, 25 * ms, 27 * ms, 60 * ms, 125 * ms, 200 * ms, 250 * ms, 400 * ms} {
			inBubble(t, 0, interval, func(r *rig) {
				random := rand.New(rand.NewPCG(1, uint64(distance)))
				r.distance = func() time.Duration { return distance*9/10 + time.Duration(random.Int64N(int64(distance/5))) }
				var callers sync.WaitGroup
				for _, call := range []Call{{Waits: interval == 0}, {Waits: interval == 0}, urgent} {
					callers.Go(func() {
						for end := time.Now().Add(minutes * time.Minute); time.Now().Before(end); time.Sleep(31 * ms) {
							if took := r.log(call, "busy"); took > timeout {
								r.t.Errorf("a call took %v", took)
							}
						}
					})
				}
				callers.Wait()
				synctest.Wait()
				began := strings.Count(strings.Join(r.printed, " "), "BEGAN")
				if began > minutes || distance <= 20*ms && began > 0 || distance >= 250*ms && began == 0 {
					r.t.Errorf("at %v, buffering %v, trouble began %d times in %d minutes", distance, interval, began, minutes)
				}
			})
		}
	}
}

func TestCallsResumeAtOnceThoughTheNoticeWaits(t *testing.T) {
	inBubble(t, 0, 0, func(r *rig) {
		for range 3 {
			r.set(ms, errors.New("LOADING"))
			r.log(info, "lost")
			r.set(ms, nil)
			time.Sleep(time.Second)
			check(r.t, "a call after the outage", ms, r.log(info, "stored"))
		}
		r.checkPrinted("BEGAN", "lost", "ENDED", "BEGAN", "lost", "lost")
		time.Sleep(time.Minute)
		r.log(info, "stored")
		r.checkPrinted("BEGAN", "lost", "ENDED", "BEGAN", "lost", "lost", "ENDED")
	})
}

func TestAWriterThatHoldsNothingSendsNothing(t *testing.T) {
	inBubble(t, time.Second, 0, func(r *rig) {
		r.log(info, "late")
		time.Sleep(time.Hour)
		check(r.t, "writes", 1, r.writes)
		r.Writer.mu.Lock()
		defer r.Writer.mu.Unlock()
		check(r.t, "its goroutine is running", false, r.running)
	})
}

func TestSilenceThatNobodyWaitsForIsGivenLonger(t *testing.T) {
	inBubble(t, 4*time.Second, 100*ms, func(r *rig) {
		r.log(buffered, "answered late")
		time.Sleep(time.Minute)
		r.checkPrinted()

		r.set(10*time.Second, nil)
		r.log(buffered, "unanswered")
		time.Sleep(6 * time.Second)
		r.checkPrinted("BEGAN", "unanswered")
		time.Sleep(time.Minute)
	})
}

func TestAnErrorThatNobodyWaitsForIsGivenTheTimeout(t *testing.T) {
	inBubble(t, 0, 100*ms, func(r *rig) {
		r.set(ms, errors.New("OOM"))
		r.log(buffered, "refused")
		time.Sleep(timeout)
		r.checkPrinted()
		time.Sleep(100 * ms)
		r.checkPrinted("BEGAN", "refused")
	})
}

func TestAForeignKeyIsRecheckedAtItsOwnPaceOrByFlush(t *testing.T) {
	inBubble(t, ms, time.Hour, func(r *rig) {
		r.foreign = errors.New("WRONGTYPE")
		r.log(info, "frozen")
		for range 100 {
			r.log(info, "pending behind it")
			time.Sleep(12 * ms)
		}
		r.mu.Lock()
		check(r.t, "writes in 1.2 s", 3, r.writes)
		r.foreign = nil
		r.mu.Unlock()

		time.AfterFunc(ms/2, func() { r.log(Call{Severity: 1}, "due in an hour") })
		start := time.Now()
		check(r.t, "Flush", nil, r.Flush(r.t.Context()))
		check(r.t, "its time", 2*ms, time.Since(start))
	})
}

func TestAWaitingCallTakesAlongWhatIsHeldBehindARetry(t *testing.T) {
	inBubble(t, 0, time.Hour, func(r *rig) {
		r.set(ms, errors.New("LOADING"))
		r.log(buffered, "frozen")
		go r.Flush(r.t.Context())
		time.Sleep(ms / 2)
		r.log(buffered, "pending behind it")
		r.set(ms, nil)
		r.log(urgent, "waits")
		check(r.t, "Stats", Stats{Accepted: 3, Written: 3}, r.Stats())
		r.checkPrinted()
	})
}

func TestFatalIsPrintedOnce(t *testing.T) {
	inBubble(t, ms, 0, func(r *rig) {
		r.log(fatal, "stored")
		r.set(ms, errors.New("OOM"))
		r.log(fatal, "timed out")
		r.log(fatal, "not awaited")
		r.checkPrinted("stored", "BEGAN", "timed out", "not awaited")
	})
}

func TestALossIsReportedOnce(t *testing.T) {
	inBubble(t, ms, 0, func(r *rig) {
		r.log(info, "stored")
		check(r.t, "Close", nil, r.Close(r.t.Context()))
		r.log(info, "dropped")
		check(r.t, "Close again", nil, r.Close(r.t.Context()))
		check(r.t, "the store was closed", 1, r.closes)
		check(r.t, "Flush names the loss", true, errors.Is(r.Flush(r.t.Context()), errClosed))
		check(r.t, "Flush again", nil, r.Flush(r.t.Context()))
	})
}

func TestAJobStoresItsLinesThoughConnectingTakesOverTheTimeout(t *testing.T) {
	for answers, written := range map[bool]uint64{true: 10, false: 0} {
		inBubble(t, 340*ms, 0, func(r *rig) {
			r.answers = answers
			check(r.t, "the first call", timeout, r.log(info, "step"))
			r.set(170*ms, nil) // go-redis makes a second connection, for pipelines
			r.log(info, "step")
			r.set(30*ms, nil)
			for range 8 {
				r.log(info, "step")
			}
			check(r.t, "written", written, r.Stats().Written)
		})
	}
}

func TestGoroutinesThatLogOneAfterAnotherAreNoQueue(t *testing.T) {
	inBubble(t, 200*ms, 0, func(r *rig) {
		printf := Call{Waits: true, ThroughLog: true}
		r.log(printf, "start")
		r.set(30*ms, nil)
		var worker sync.WaitGroup
		worker.Go(func() {
			for range 9 {
				r.log(printf, "step")
			}
		})
		worker.Wait()
		r.log(printf, "done")
		r.checkPrinted()
	})
}

func TestCallsThroughLogStopWaitingIfEachHoldsUpItsOwnWrite(t *testing.T) {
	inBubble(t, ms, 0, func(r *rig) {
		r.log(info, "connects")
		var waited time.Duration
		for range 100 {
			r.set(timeout+ms, nil) // as with a hook that waits for package log's mutex
			took := r.log(Call{Waits: true, ThroughLog: true}, "line")
			r.set(ms, nil)
			r.log(buffered, "finds Redis well")
			time.Sleep(300 * ms)
			waited += took
		}
		check(r.t, "the time waited", 2*timeout, waited)
	})
}

func TestFailuresAreToldWhileRedisIsSlow(t *testing.T) {
	inBubble(t, 100*ms, 0, func(r *rig) {
		busy := func(d time.Duration, err error) {
			r.set(100*ms, err)
			for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(100 * ms) {
				r.log(info, "busy")
			}
		}
		busy(time.Minute, nil)
		for range 2 {
			busy(time.Second, errors.New("OOM"))
			busy(time.Minute, nil)
		}
		synctest.Wait()
		r.printed = slices.DeleteFunc(r.printed, func(message string) bool { return message == "busy" })
		r.checkPrinted("BEGAN", "CAUSE", "SUCCEEDING", "CAUSE", "SUCCEEDING")
	})
}

func TestACallThatCannotWaitPrintsWhatItWouldHaveTakenAlong(t *testing.T) {
	inBubble(t, 100*ms, time.Hour, func(r *rig) {
		for range 12 {
			r.log(info, "waits")
		}
		r.log(buffered, "earlier")
		r.log(info, "last")
		r.checkPrinted("BEGAN", "earlier", "last")
	})
}

func TestSlownessEndsWhenWaitingCallsBecomeRareThoughBufferedOnesGoOn(t *testing.T) {
	inBubble(t, 100*ms, 100*ms, func(r *rig) {
		for range 12 {
			r.log(info, "waits")
		}
		for range 100 {
			check(r.t, "a frequent call", 0, r.log(info, "diverted"))
			time.Sleep(50 * ms)
		}
		for range 30 {
			r.log(buffered, "steady")
			time.Sleep(200 * ms)
		}
		check(r.t, "a rare call", 100*ms, r.log(info, "waits"))
	})
}

func TestSupersededLinesAreToldOnceAMinuteAndBeforeAnExit(t *testing.T) {
	for _, exit := range []func(*rig){
		func(r *rig) { r.Close(r.t.Context()) },
		func(r *rig) { r.log(fatal, "line") },
	} {
		inBubble(t, 100*ms, time.Hour, func(r *rig) {
			for range 12 {
				r.log(info, "waits")
			}
			for end := time.Now().Add(90 * time.Second); time.Now().Before(end); time.Sleep(time.Second) {
				for range 110 {
					r.log(buffered, "line")
				}
				r.log(info, "line")
			}
			exit(r)
			r.printed = slices.DeleteFunc(r.printed, func(message string) bool { return message == "line" })
			r.checkPrinted("BEGAN", "SUPERSEDED", "SUPERSEDED", "SUPERSEDED")
		})
	}
}

func TestOnlyAWaitingCallOfABlockedQueueWaitsForTheOthers(t *testing.T) {
	inBubble(t, ms, time.Hour, func(r *rig) {
		r.foreign = errors.New("WRONGTYPE")
		r.log(info, "finds the key")
		r.log(Call{Severity: 1}, "buffered")
		check(r.t, "an error below the wait level", 0, r.log(Call{Urgent: true}, "blocked"))
		check(r.t, "a call that waits", ms, r.log(info, "blocked"))
		check(r.t, "written", 1, r.Stats().Written)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.foreign = nil
	})
}

func TestACallThroughLogDoesNotWaitAfterQueueingBehindTheFirstWrite(t *testing.T) {
	inBubble(t, 900*ms, 0, func(r *rig) {
		printf := Call{Waits: true, ThroughLog: true}
		r.answers = true
		var first sync.WaitGroup
		first.Go(func() { r.log(printf, "connects") })
		first.Wait()
		check(r.t, "the call that queued", 0, r.log(printf, "queued"))
	})
}

func TestCloseGivesANoticeBeforeTheLinesThatItGivesUp(t *testing.T) {
	inBubble(t, 3*time.Second, time.Hour, func(r *rig) {
		r.log(buffered, "unconfirmed")
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		check(r.t, "Close timed out", true, errors.Is(r.Close(ctx), context.DeadlineExceeded))
		check(r.t, "a call after it", 0, r.log(urgent, "dropped"))
		r.checkPrinted("CLOSED", "unconfirmed", "dropped")
		time.Sleep(time.Minute)
	})
}

func TestFatalTriesARedisThatWasLastSeenLate(t *testing.T) {
	for distance, written := range map[time.Duration]uint64{ms: 2, time.Second: 1} {
		inBubble(t, 400*ms, 0, func(r *rig) {
			r.log(info, "late")
			time.Sleep(2 * time.Second)
			r.set(distance, nil)
			check(r.t, "the call", min(distance, timeout), r.log(fatal, "last"))
			check(r.t, "written", written, r.Stats().Written)
		})
	}
}
