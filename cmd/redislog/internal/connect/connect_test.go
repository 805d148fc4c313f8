package connect

import (
	"crypto/tls"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestBadURLsQuoteNoPassword(t *testing.T) {
	for url, want := range map[string]error{
		"db:6379":                     errScheme,
		"hunter2:hunter2@db":          errScheme,
		"http://:hunter2@db":          errScheme,
		"redis://":                    errScheme,
		"redis://:hunter2":            errSyntax,
		"redis://:hunter%zz@db":       errSyntax,
		"redis://:hunter/2@db":        errSyntax,
		"redis://:12/hunter@db":       errSyntax,
		"redis://:12#hunter@db":       errSyntax,
		"redis://:12?hunter@db":       errSyntax,
		"redis://:a@hunter/2@db":      errSyntax,
		"redis://:hunter2@db:port":    errSyntax,
		"redis://:hunter2@db/one":     nil,
		"redis://db?password=hunter2": nil,
		"redis://db/1?addr=db2:6379":  nil,
	} {
		_, _, err := newClient(url, time.Second)
		if err == nil || want != nil && err != want || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	server, err := miniredis.RunTLS(&tls.Config{Certificates: certified.TLS.Certificates})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.RequireAuth("p@ss/word")

	url := "rediss://:p%40ss%2Fword@" + server.Addr()
	if _, err := Open(t.Context(), url, time.Minute); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown authority: got %v", err)
	}
	open(t, url+"?skip_verify=true").Close()
}

func TestAUserWhoMayOnlyRead(t *testing.T) {
	server := redistest.Start(t, "--user", "reader", "on", ">secret", "~*", "+@read")
	open(t, "redis://reader:secret@"+server.Addr).Close()
}

func open(t *testing.T, url string) io.Closer {
	t.Helper()
	conn, err := Open(t.Context(), url, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return conn.Client
}
