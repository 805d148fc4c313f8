package tenanttest

import (
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

// frequent sorts before the other messages, so Redis evicts it first on a tie.
const frequent = "a frequent message"

// fill gives the set n members with a count of 60, and returns their counts.
func fill(t *testing.T, client *redis.Client, n int) tally {
	h := buffered.handler(t, client, redislog.WithBuffering(time.Hour))
	now, counts := redistest.ThisHour(), tally{}
	for i := range n {
		message := numbered("old", i)
		for range 60 {
			logAt(h, now, message)
		}
		counts[message] = 60
	}
	flush(t, h)
	check(t, "members of the filled set", n, len(scores(client, common)))
	return counts
}

// checkLowerBounds fails if a score is above the true count, which is 1 for a
// message that truth lacks, or if the frequent message has not been admitted.
func checkLowerBounds(t *testing.T, client *redis.Client, truth tally) {
	t.Helper()
	counts := scores(client, common)
	for message, score := range counts {
		if want := max(truth[message], 1); score < 1 || score > want {
			t.Errorf("%q scores %d, want 1 to %d", message, score, want)
		}
	}
	t.Logf("the frequent message scores %d of %d", counts[frequent], truth[frequent])
	// A low score would mean that it is only passing through, between two prunings.
	if counts[frequent] < truth[frequent]/3 {
		t.Errorf("a message logged %d times has no lasting place in the set", truth[frequent])
	}
}

// unmatched counts the examples that have no message, and the messages that have no example.
func unmatched(t *testing.T, client *redis.Client) (orphans, bare int) {
	counts, illustrated := scores(client, common), map[string]bool{}
	for line := range scores(client, examples) {
		var example struct{ Msg string }
		check(t, "parsing an example", nil, json.Unmarshal([]byte(line), &example))
		if counts[example.Msg] == 0 {
			orphans++
		} else {
			illustrated[example.Msg] = true
		}
	}
	return orphans, len(counts) - len(illustrated)
}

func checkExamples(t *testing.T, client *redis.Client) {
	t.Helper()
	if orphans, bare := unmatched(t, client); orphans > 0 || bare > 0 {
		t.Errorf("%d examples have outlived their message, and %d messages have none", orphans, bare)
	}
}

func TestCountsAreExactUpTo800Messages(t *testing.T) {
	t.Parallel()
	client, now := redistest.Start(t).Client(), redistest.ThisHour()
	handlers := []*redislog.Handler{waiting.handler(t, client), waiting.handler(t, client), buffered.handler(t, client), buffered.handler(t, client)}
	random, want := rand.New(rand.NewPCG(1, 2)), tally{}
	messages := make([]string, 20_000)
	for i := range messages {
		messages[i] = numbered("message", random.IntN(800))
		want[messages[i]]++
	}
	spread(32, len(messages), func(i int) { logAt(handlers[i%len(handlers)], now, messages[i]) })
	for _, h := range handlers {
		flush(t, h)
		check(t, "uncounted", 0, h.Stats().Uncounted)
	}
	check(t, "distinct messages", 800, len(want))
	check(t, "counts", want, scores(client, common))
	checkExamples(t, client)
}

func TestFloodOfDistinctMessages(t *testing.T) {
	redistest.Long(t)
	t.Parallel()
	// A call that waits costs a round trip, so that mode gets a smaller flood.
	for _, tc := range []struct {
		mode
		goroutines, records int
	}{{waiting, 64, 20_000}, {mode{"buffered", redislog.WithBuffering(time.Second)}, 1, 1_020_000}} {
		t.Run(tc.name, func(t *testing.T) {
			client, admin, audit := audited(t)
			h, now := tc.handler(t, client), redistest.ThisHour()
			spread(tc.goroutines, tc.records, func(i int) {
				if i >= tc.records*9/10 && i%10 == 0 { // 1% of all, and only in the last tenth
					logAt(h, now, frequent)
				} else {
					logAt(h, now, numbered("once", i))
				}
			})
			flush(t, h)
			audit()
			checkLowerBounds(t, admin, tally{frequent: tc.records / 100})
			if orphans, _ := unmatched(t, admin); orphans > 0 {
				t.Errorf("%d examples have outlived their message", orphans)
			}
			check(t, "written", uint64(tc.records), h.Stats().Written)
		})
	}
}

func TestFullSetAdmitsAMessageThatKeepsComing(t *testing.T) {
	t.Parallel()
	// 700 is over 1% of the 60,000 old records and the 3,500 new ones.
	const occurrences, othersEach = 700, 4
	logRound := func(h slog.Handler, round int) {
		spread(1+othersEach, 1+othersEach, func(i int) {
			if i == 0 {
				logAt(h, time.Now(), frequent)
			} else {
				logAt(h, time.Now(), numbered("once", round*othersEach+i))
			}
		})
	}
	run := func(t *testing.T, log func(client *redis.Client)) {
		client := redistest.Start(t).Client()
		truth := fill(t, client, maxElements)
		truth[frequent] = occurrences
		log(client)
		checkLowerBounds(t, client, truth)
		checkExamples(t, client)
		auditKeys(t, client)
	}
	inBothModes(t, func(t *testing.T, m mode) {
		run(t, func(client *redis.Client) {
			h := m.handler(t, client)
			for round := range occurrences {
				logRound(h, round)
				flush(t, h)
			}
		})
	})
	t.Run("a new handler each time", func(t *testing.T) {
		run(t, func(client *redis.Client) {
			for round := range occurrences {
				h := buffered.handler(t, client)
				logRound(h, round)
				check(t, "Close", nil, h.Close(t.Context()))
			}
		})
	})
}

func TestWritersFloodingAtOnceKeepTheCap(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		mode
		writers, perRound int
	}{{waiting, 6, 150}, {buffered, 6, 150}, {buffered, 45, 20}} {
		t.Run(numbered(tc.name, tc.writers), func(t *testing.T) {
			server := redistest.Start(t)
			admin := server.Client()
			truth := fill(t, admin, maxElements)
			var largest int64
			stop := repeat(t, time.Millisecond, func() {
				ctx := t.Context()
				largest = max(largest, admin.ZCard(ctx, common).Val(), admin.ZCard(ctx, examples).Val(), admin.LLen(ctx, "recent:app:info").Val())
			})

			const rounds = 30
			spread(tc.writers, tc.writers, func(w int) {
				h := tc.handler(t, server.Client(), redislog.WithRecentLimit(maxElements))
				for round := range rounds {
					spread(tc.perRound, tc.perRound, func(i int) {
						if n := (w*rounds+round)*tc.perRound + i; n%30 == 0 {
							logAt(h, time.Now(), frequent)
						} else {
							logAt(h, time.Now(), numbered("once", n))
						}
					})
					flush(t, h)
				}
			})
			stop()
			truth[frequent] = 900 // of 87,000
			check(t, "the largest collection seen", maxElements, largest)
			checkLowerBounds(t, admin, truth)
			auditKeys(t, admin)

			// Racing writers can strand examples, until one has the set to itself.
			h := tc.handler(t, admin)
			spread(8, maxElements, func(i int) { logAt(h, time.Now(), numbered("later", i)) })
			flush(t, h)
			orphans, _ := unmatched(t, admin)
			check(t, "examples that have outlived their message", 0, orphans)
		})
	}
}

func TestExamplesLeaveWithTheirHour(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, m mode) {
		client, now := redistest.Start(t).Client(), redistest.ThisHour()
		h := m.handler(t, client)
		for _, at := range []time.Time{now.Add(-time.Hour), now} {
			logAt(h, at, "every hour")
			logAt(h, at, at.String())
			flush(t, h)
			check(t, "examples", 2, len(scores(client, examples)))
			checkExamples(t, client)
		}
	})
}
