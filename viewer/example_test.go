package viewer_test

import (
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/viewer"
)

// The page mounts at any path. In an application, wrap it in the middleware that
// guards the other admin pages.
func Example() {
	server, err := miniredis.Run() // stands in for Redis
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()

	mux := http.NewServeMux()
	mux.Handle("/admin/logs/", viewer.New(redislog.NewReader(client)))

	slog.New(redislog.NewHandler(client, redislog.WithName("api"))).Error("payment failed", "order", 1042)

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest("GET", "/admin/logs/?name=api&level=error", nil))
	fmt.Println(page.Code, strings.Contains(page.Body.String(), "payment failed"))
	// Output: 200 true
}
