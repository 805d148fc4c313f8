package demo

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
)

var errGateway = errors.New("gateway timeout")

// shop returns the service. While troubled reports true for a request, its
// database is slow and its payment gateway fails.
func shop(web, pay *slog.Logger, troubled func(*http.Request) bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		if id%41 == 0 {
			web.WarnContext(r.Context(), "item not found", "item", id)
			http.NotFound(w, r)
			return
		}
		if id%53 == 0 || troubled(r) && id%13 == 0 {
			web.WarnContext(r.Context(), "slow query", "table", "items", "ms", 800+id%700)
		}
		web.InfoContext(r.Context(), "request served", "path", r.URL.Path, "status", http.StatusOK)
		fmt.Fprintln(w, "item", id)
	})
	mux.HandleFunc("POST /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		if troubled(r) && id%3 == 0 {
			pay.ErrorContext(r.Context(), "payment failed", "order", id, "err", errGateway)
			http.Error(w, "payment failed", http.StatusBadGateway)
			return
		}
		pay.InfoContext(r.Context(), "payment taken", "order", id, "cents", 499+id%40*100)
		w.WriteHeader(http.StatusCreated)
	})
	return mux
}

// request returns the method and path of the nth request that the shop gets.
func request(n int) (method, path string) {
	if n%5 == 0 {
		return http.MethodPost, "/orders/" + strconv.Itoa(n)
	}
	return http.MethodGet, "/items/" + strconv.Itoa(n)
}
