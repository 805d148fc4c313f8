package main

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	defaultListen    = "127.0.0.1:8379"
	passwordVariable = "REDISLOG_PASSWORD"
)

// access is the flags that say who can reach the page.
type access struct {
	listen     string
	hosts      []string
	noPassword bool
}

func defineAccess(flags *flag.FlagSet) *access {
	a := &access{listen: defaultListen}
	// An empty address would mean every interface.
	textFlag(flags, "listen", "the `HOST:PORT` to serve on (default "+defaultListen+")", func(text string) { a.listen = text })
	flags.Func("host", "also answer to this host `NAME`, as behind a reverse proxy; may be repeated", func(text string) error {
		if hostname(text) == "" || strings.ContainsAny(text, "/*, ") {
			return errors.New("want one name, such as logs.example.com")
		}
		a.hosts = append(a.hosts, hostname(text))
		return nil
	})
	flags.BoolVar(&a.noPassword, "no-password", false, "listen beyond loopback without $"+passwordVariable+", for anyone to read")
	return a
}

func hostname(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

// guard returns next behind the checks that a calls for. The password may be empty.
func (a access) guard(next http.Handler, loopback bool, password string) (http.Handler, error) {
	// A secret that is read from a file often ends in a newline.
	if password = strings.TrimRight(password, "\r\n"); password == "" && !loopback && !a.noPassword {
		return nil, exitError{exitUsage, fmt.Errorf("anyone who can reach %s could read the logs: set $%s, or give --no-password", a.listen, passwordVariable)}
	}
	want := sha256.Sum256([]byte(password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		switch host, got := hostname(r.Host), sha256.Sum256([]byte(given)); {
		case !a.answersTo(host, loopback):
			http.Error(w, fmt.Sprintf("redislog: this server does not answer to the name %q. If that is its name, as behind a reverse proxy, start it with --host %[1]q", host), http.StatusForbidden)
		case password != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="redislog", charset="UTF-8"`)
			http.Error(w, "redislog: this page needs its password, with any user name", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}), nil
}

// answersTo refuses DNS rebinding, by which any site could have a browser read
// this server under the site's own name. Probes and scrapers come by address.
func (a access) answersTo(host string, loopback bool) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost" || slices.Contains(a.hosts, host) || !loopback && (ip.IsValid() || len(a.hosts) == 0)
}
