package connect

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// newClient returns the client that the URL asks for, and where it points.
func (c *Conn) newClient() (client redis.UniversalClient, addr string, err error) {
	if c.url.Query().Has("master_name") {
		o, err := redis.ParseFailoverURL(c.url.String())
		if err != nil {
			return nil, "", err
		}
		o.ContextTimeoutEnabled, o.MaxRetries = true, cmp.Or(o.MaxRetries, 1)
		c.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
		return redis.NewFailoverClient(o), fmt.Sprintf("%s (Sentinel, master %q)", o.SentinelAddrs[0], o.MasterName), nil
	}

	o, err := redis.ParseURL(c.url.String())
	if err != nil {
		// Only a cluster takes some parameters, such as addr. It has no database to choose.
		if db := strings.Trim(c.url.Path, "/"); db == "" || db == "0" {
			if cluster, err := c.newCluster(); err == nil {
				return cluster, cluster.Options().Addrs[0], nil
			}
		}
		return nil, "", err
	}
	o.ContextTimeoutEnabled, o.MaxRetries = true, cmp.Or(o.MaxRetries, 1)
	c.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
	o.MaintNotificationsConfig = noMaintenance()
	return redis.NewClient(o), o.Addr, nil
}

func (c *Conn) newCluster() (*redis.ClusterClient, error) {
	o, err := redis.ParseClusterURL(c.url.String())
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.MaintNotificationsConfig = true, noMaintenance()
	c.complete(&o.DialerRetries, &o.DialTimeout, &o.ReadTimeout, o.TLSConfig)
	return redis.NewClusterClient(o), nil
}

// complete adds what the flags say to the options that every kind of client has.
func (c *Conn) complete(dials *int, dialTimeout, readTimeout *time.Duration, config *tls.Config) {
	*dials, *dialTimeout, *readTimeout = cmp.Or(*dials, 1), cmp.Or(*dialTimeout, c.timeout), cmp.Or(*readTimeout, c.timeout)
	if c.tls != nil {
		config.RootCAs, config.Certificates, config.ServerName = c.tls.RootCAs, c.tls.Certificates, cmp.Or(c.tls.ServerName, config.ServerName)
	}
}

// noMaintenance spares a client the DNS lookup that go-redis otherwise makes as it
// builds one, which no timeout of ours bounds.
func noMaintenance() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}
