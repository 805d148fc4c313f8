package store

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog/internal/goredis"
	"github.com/redislog/redislog/internal/schema"
	"github.com/redislog/redislog/internal/test/redistest"
)

type namesOnly struct{ schema.Keys }

func (namesOnly) Names() string { return "names" }

func TestTheIndexIsUpdatedEachHourAndRetriedEachMinute(t *testing.T) {
	var refusal error
	tries := 0
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0"})
	defer client.Close()
	client.AddHook(redistest.Around(func(_ context.Context, cmds []redis.Cmder, _ func() error) error { // nothing is sent
		if cmds[0].Name() == "zcard" {
			tries++
		}
		return refusal
	}))
	synctest.Test(t, func(t *testing.T) {
		s := New(Config{Client: client, Keys: namesOnly{}})
		s.router = goredis.NewRouter(t.Context(), client, &s.answered)
		for _, tc := range []struct {
			refusal error
			minutes int
			want    int
		}{{errors.New("refused"), 10, 10}, {nil, 100, 2}} {
			refusal, tries = tc.refusal, 0
			for range 6 * tc.minutes {
				s.announce(t.Context())
				time.Sleep(10 * time.Second)
			}
			if synctest.Wait(); tries != tc.want {
				t.Errorf("with the error %v: %d updates in %d minutes, want %d", tc.refusal, tries, tc.minutes, tc.want)
			}
		}
	})
}
