package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"
)

// The story, as times from the start of the demo.
const (
	outageFrom, outageUntil = -11 * time.Hour, -10*time.Hour - 40*time.Minute // a fraud check that was down while nobody watched
	slowFrom, slowUntil     = -54 * time.Minute, -46 * time.Minute            // a burst of slow queries, long over
	deployed                = -12 * time.Minute                               // since when one replica cannot reach its database
)

// The processes of the shop, each with a handler of its own.
const (
	web = iota
	pay1
	pay2
	pay3
	pay3Deployed
)

var processes = [...]struct{ name, origin string }{
	web:          {webName, "web-1"},
	pay1:         {payName, "pay-1 v41"},
	pay2:         {payName, "pay-2 v41"},
	pay3:         {payName, "pay-3 v41"},
	pay3Deployed: {payName, "pay-3 v42"},
}

var (
	errDeclined = errors.New("card declined")
	errFraud    = errors.New("context deadline exceeded")
	errDatabase = errors.New("dial tcp 10.0.4.17:5432: connection refused")
)

// A shop is the service, with all its processes in one.
type shop struct {
	loggers [len(processes)]*slog.Logger
	start   time.Time // of the demo
	past    time.Time // the moment that is being replayed, or zero once the shop is live
}

func (s *shop) now() time.Time { return cmp.Or(s.past, time.Now()) }

func (s *shop) elapsed() time.Duration { return s.now().Sub(s.start) }

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(context.Context, int) int{"GET /items/{id}": s.item, "POST /orders/{id}": s.order} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			id, _ := strconv.Atoi(r.PathValue("id"))
			w.WriteHeader(serve(r.Context(), id))
		})
	}
	return mux
}

func (s *shop) item(ctx context.Context, id int) (status int) {
	logger := s.loggers[web]
	if id%41 == 0 {
		logger.WarnContext(ctx, fmt.Sprintf("item %d not found", 900+id%12)) // as log.Printf would have it
		return http.StatusNotFound
	}
	if at := s.elapsed(); slowFrom <= at && at < slowUntil {
		logger.WarnContext(ctx, "slow query", "table", "items", "ms", 800+id%700)
	}
	logger.InfoContext(ctx, "request served", "path", "/items/"+strconv.Itoa(id), "status", http.StatusOK)
	return http.StatusOK
}

func (s *shop) order(ctx context.Context, id int) (status int) {
	replica := pay1 + (id/orderEvery+1)%3
	if replica == pay3 && s.elapsed() >= deployed {
		replica = pay3Deployed
	}
	logger := s.loggers[replica]
	var err error
	switch at := s.elapsed(); {
	case outageFrom <= at && at < outageUntil:
		logger.ErrorContext(ctx, "fraud check failed", "order", id, "err", errFraud)
		return http.StatusBadGateway
	case replica == pay3Deployed:
		logger.WarnContext(ctx, "retrying the charge", "order", id)
		err = errDatabase
	case id%19 == 0:
		err = errDeclined
	case id%73 == 0:
		err = fmt.Errorf("card expired on %d/26", 1+id%12)
	}
	if err != nil {
		logger.ErrorContext(ctx, "payment failed", "order", id, "err", err)
		return http.StatusBadGateway
	}
	logger.InfoContext(ctx, "payment taken", "order", id, "cents", 499+id%40*100)
	return http.StatusCreated
}
