package connect

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// A URL that does not parse may have its password anywhere, so these quote none of it.
var (
	errScheme = errors.New("it must start with redis://, rediss:// or unix://")
	errSyntax = errors.New("it is not of the form redis://[user:password@]host[:port][/db]; percent-encode any of / ? # @ % in a password")
)

// newClient returns a client for rawURL, and where it points.
func newClient(rawURL string, timeout time.Duration) (client redis.UniversalClient, addr string, err error) {
	scheme, rest, _ := strings.Cut(rawURL, "://")
	if scheme = strings.ToLower(scheme); scheme != "redis" && scheme != "rediss" && scheme != "unix" || rest == "" {
		return nil, "", errScheme
	}
	u, err := url.Parse(rawURL)
	// These are the signs of a password that ended the host early.
	if i := strings.IndexAny(rest, "/?#"); err != nil || i >= 0 && strings.ContainsAny(rest[i:], "@#") {
		return nil, "", errSyntax
	}

	if u.Query().Has("master_name") {
		o, err := redis.ParseFailoverURL(rawURL)
		if err != nil {
			return nil, "", err
		}
		o.ContextTimeoutEnabled, o.DialerRetries, o.MaxRetries = true, cmp.Or(o.DialerRetries, 1), cmp.Or(o.MaxRetries, 1)
		o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
		return redis.NewFailoverClient(o), fmt.Sprintf("%s (Sentinel, master %q)", o.SentinelAddrs[0], o.MasterName), nil
	}

	o, err := redis.ParseURL(rawURL)
	if err != nil {
		// Only a cluster takes some parameters, such as addr. It has no database to choose.
		if db := strings.Trim(u.Path, "/"); db == "" || db == "0" {
			if cluster, err := newCluster(rawURL, timeout); err == nil {
				return cluster, cluster.Options().Addrs[0], nil
			}
		}
		return nil, "", err
	}
	o.ContextTimeoutEnabled, o.DialerRetries, o.MaxRetries = true, cmp.Or(o.DialerRetries, 1), cmp.Or(o.MaxRetries, 1)
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
	return redis.NewClient(o), o.Addr, nil
}

func newCluster(rawURL string, timeout time.Duration) (*redis.ClusterClient, error) {
	o, err := redis.ParseClusterURL(rawURL)
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.DialerRetries = true, cmp.Or(o.DialerRetries, 1)
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, timeout), cmp.Or(o.ReadTimeout, timeout)
	return redis.NewClusterClient(o), nil
}
