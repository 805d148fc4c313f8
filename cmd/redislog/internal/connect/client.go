package connect

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// An endpoint is a Target that has been checked, and whose files have been read.
type endpoint struct {
	url     *url.URL
	timeout time.Duration
	tls     *tls.Config // nil without TLS flags
}

// newClient returns the client that the URL asks for, and where it points.
func (e endpoint) newClient() (client redis.UniversalClient, addr string, err error) {
	if e.url.Query().Has("master_name") {
		o, err := redis.ParseFailoverURL(e.url.String())
		if err != nil {
			return nil, "", err
		}
		o.ContextTimeoutEnabled, o.MaxRetries = true, cmp.Or(o.MaxRetries, 1)
		e.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
		return redis.NewFailoverClient(o), fmt.Sprintf("%s (Sentinel, master %q)", o.SentinelAddrs[0], o.MasterName), nil
	}

	o, err := redis.ParseURL(e.url.String())
	if err != nil {
		// Only a cluster takes some parameters, such as addr. It has no database to choose.
		if db := strings.Trim(e.url.Path, "/"); db == "" || db == "0" {
			if cluster, err := e.newCluster(); err == nil {
				return cluster, cluster.Options().Addrs[0], nil
			}
		}
		return nil, "", err
	}
	o.ContextTimeoutEnabled, o.MaxRetries = true, cmp.Or(o.MaxRetries, 1)
	e.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
	o.MaintNotificationsConfig = noMaintenance()
	return redis.NewClient(o), o.Addr, nil
}

func (e endpoint) newCluster() (*redis.ClusterClient, error) {
	o, err := redis.ParseClusterURL(e.url.String())
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.MaintNotificationsConfig = true, noMaintenance()
	e.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
	return redis.NewClusterClient(o), nil
}

// complete adds what the flags say to the options that every kind of client has.
func (e endpoint) complete(dials *int, dialTimeout, readTimeout *time.Duration, config *tls.Config) {
	*dials, *dialTimeout, *readTimeout = cmp.Or(*dials, 1), cmp.Or(*dialTimeout, e.timeout), cmp.Or(*readTimeout, e.timeout)
	if e.tls != nil {
		config.RootCAs, config.Certificates, config.ServerName = e.tls.RootCAs, e.tls.Certificates, cmp.Or(e.tls.ServerName, config.ServerName)
	}
}

// noMaintenance spares a client the DNS lookup that go-redis otherwise makes as it
// builds one, which no timeout of ours bounds.
func noMaintenance() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}
