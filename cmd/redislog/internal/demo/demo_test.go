package demo

import (
	"log/slog"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/test/redistest"
)

func TestTheStoryHoldsAtAnyTimeOfTheHour(t *testing.T) {
	for past := time.Duration(0); past < time.Hour; past += 7*time.Minute + 29*time.Second {
		server, client := redistest.Mini(t)
		now := time.Date(2025, 3, 4, 12, 0, 0, 0, time.UTC).Add(past)
		server.SetTime(now)
		d := New(client, "")
		if err := d.replay(t.Context(), now, 3); err != nil {
			t.Fatal(err)
		}
		for _, h := range d.handlers {
			if err := h.Close(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		ranking, err := redislog.NewReader(client).Common(t.Context(), redislog.Query{Level: slog.LevelWarn, Fold: true})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, m := range ranking.Messages {
			got = append(got, m.Text+": "+string(m.Trend))
		}
		want := []string{"payment failed: rising", "retrying the charge: new", "item <*> not found: steady", "slow query: stopped"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("at %v (-want +got):\n%s", now, diff)
		}
	}
}
