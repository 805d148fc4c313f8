package connect

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
)

// TLS is what the TLS flags say. Any of them turns TLS on, whatever the URL's scheme.
type TLS struct {
	On                bool
	CACert, Cert, Key string // PEM files
	SNI               string
}

func (t TLS) load() (*tls.Config, error) {
	config := &tls.Config{ServerName: t.SNI}
	if t.CACert != "" {
		pem, err := os.ReadFile(t.CACert)
		if err != nil {
			return nil, fmt.Errorf("--cacert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--cacert: %s has no PEM certificate", t.CACert)
		}
	}
	if t.Cert == "" && t.Key != "" {
		return nil, errors.New("--key needs --cert")
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, cmp.Or(t.Key, t.Cert))
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// tlsAdvice names the flag that cures err, if one does.
func tlsAdvice(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "name its authority with --cacert"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "give the name in its certificate with --sni"
	}
	// This is how crypto/tls passes on the server's alert.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return "it may want a client certificate that it trusts (--cert and --key)"
	}
	return ""
}
