package demo

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"
)

// The story, as times from the start of the demo.
const (
	slowFrom, slowUntil = -54 * time.Minute, -46 * time.Minute // a burst of slow queries, long over
	deployed            = -12 * time.Minute                    // since when one replica cannot reach its database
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
	errDatabase = errors.New("dial tcp 10.0.4.17:5432: connection refused")
)

// A shop is the service, with all its processes in one.
type shop struct {
	loggers [len(processes)]*slog.Logger
	elapsed func() time.Duration // since the start of the demo; negative in its past
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{id}", s.item)
	mux.HandleFunc("POST /orders/{id}", s.order)
	return mux
}

func (s *shop) item(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	logger := s.loggers[web]
	if id%41 == 0 {
		logger.WarnContext(r.Context(), fmt.Sprintf("item %d not found", id)) // as log.Printf would have it
		http.NotFound(w, r)
		return
	}
	if at := s.elapsed(); slowFrom <= at && at < slowUntil {
		logger.WarnContext(r.Context(), "slow query", "table", "items", "ms", 800+id%700)
	}
	logger.InfoContext(r.Context(), "request served", "path", r.URL.Path, "status", http.StatusOK)
	fmt.Fprintln(w, "item", id)
}

func (s *shop) order(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	replica := pay1 + (id/orderEvery+1)%3
	if replica == pay3 && s.elapsed() >= deployed {
		replica = pay3Deployed
	}
	logger := s.loggers[replica]
	var err error
	switch {
	case replica == pay3Deployed:
		logger.WarnContext(r.Context(), "retrying the charge", "order", id)
		err = errDatabase
	case id%19 == 0:
		err = errDeclined
	case id%73 == 0:
		err = fmt.Errorf("card expired on %d/26", 1+id%12)
	}
	if err != nil {
		logger.ErrorContext(r.Context(), "payment failed", "order", id, "err", err)
		http.Error(w, "payment failed", http.StatusBadGateway)
		return
	}
	logger.InfoContext(r.Context(), "payment taken", "order", id, "cents", 499+id%40*100)
	w.WriteHeader(http.StatusCreated)
}

const orderEvery = 3

// request returns the method and path of the nth request that the shop gets.
func request(n int) (method, path string) {
	if n%orderEvery == 0 {
		return http.MethodPost, "/orders/" + strconv.Itoa(n)
	}
	return http.MethodGet, "/items/" + strconv.Itoa(n)
}
