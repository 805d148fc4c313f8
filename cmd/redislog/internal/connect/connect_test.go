package connect

import (
	"crypto/ed25519"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redislog/redislog/internal/test/redistest"
)

func TestBadURLsQuoteNoPassword(t *testing.T) {
	const scheme, syntax = "must start with", "not of the form"
	for url, want := range map[string]string{
		"db:6379":                                                    scheme,
		"hunter2:hunter2@127.0.0.1":                                  scheme,
		"db:6379,password=hunter2":                                   scheme,
		"http://:hunter2@127.0.0.1":                                  scheme,
		"redis://":                                                   scheme,
		"redis://:hunter2":                                           syntax,
		"redis://:hunter%zz@127.0.0.1":                               syntax,
		"redis://:hunter/2@127.0.0.1":                                syntax,
		"redis://:12/hunter@127.0.0.1":                               syntax,
		"redis://:12#hunter@127.0.0.1":                               syntax,
		"redis://:12?hunter@127.0.0.1":                               syntax,
		"redis://:a@hunter/2@127.0.0.1":                              syntax,
		"redis://:hunter2@127.0.0.1:port":                            syntax,
		"redis://127.0.0.1/0,password=hunter2":                       syntax,
		"redis://127.0.0.1,password=hunter2":                         syntax,
		"redis://127.0.0.1;hunter2":                                  syntax,
		"unix:///run/redis.sock&password=hunter2":                    syntax,
		"redis://127.0.0.1?master_name=m?password=hunter2":           syntax,
		"redis://127.0.0.1?master_name=m;password=hunter2":           syntax,
		"redis://127.0.0.1?master_name=m&password=hunter%zz":         syntax,
		"redis://127.0.0.1?addr=127.0.0.1:2,password=hunter2":        syntax,
		"redis://127.0.0.1?master_name=m&password=a&hunter2":         "unexpected option",
		"redis://127.0.0.1?master_name=m&password=a&db=hunter":       "invalid database number",
		"redis://127.0.0.1?master_name=m&password=a&addr=hunter":     "addr param",
		"redis://127.0.0.1?master_name=m&password=a&protocol=hunter": "invalid protocol number",
		"redis://127.0.0.1/hunter2":                                  "invalid database number",
		"redis://127.0.0.1/0/hunter2":                                "invalid URL path",
		"redis://127.0.0.1?password=hunter2":                         "unexpected option",
		"redis://127.0.0.1/1?addr=127.0.0.1:2":                       "unexpected option",
	} {
		_, err := newConn(Target{URL: url})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter") || want != scheme && !strings.Contains(text, "%2B for +") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestNoPasswordIsShownHoweverItIsSpelled(t *testing.T) {
	const marks = `/?#@%&+;=,:"\ []`
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		password := "hunter"
		for range 1 + random.IntN(3) {
			password += string(marks[random.IntN(len(marks))]) + "hunter"
		}
		for _, form := range []string{"redis://:%s@127.0.0.1", "redis://127.0.0.1/0,password=%s", "redis://127.0.0.1?master_name=m&password=%s", "unix:///s?Password=%s"} {
			raw := fmt.Sprintf(form, password)
			conn, err := newConn(Target{URL: raw})
			shown := fmt.Sprint(err, Redact(fmt.Sprintf("unexpected argument %q", raw)))
			if err == nil {
				shown += conn.Addr
				conn.Client.Close()
			}
			if strings.Contains(shown, "hunter") {
				t.Fatalf("%s: got %s", raw, shown)
			}
		}
	}
}

func TestAPasswordEncodedAsTheHintSays(t *testing.T) {
	const password = "a+b/?#@%&;= c"
	server := redistest.Start(t, "--requirepass", password)
	checkOpen(t, Target{URL: " redis://:" + strings.ReplaceAll(url.QueryEscape(password), "+", "%20") + "@" + server.Addr + "\r\n"}, "")
	checkOpen(t, Target{URL: "redis://:a+b@" + server.Addr}, "%2B for +")
}

func TestAUserWhoMayOnlyRead(t *testing.T) {
	server := redistest.Start(t, "--user", "reader", "on", ">secret", "~*", "+@read")
	checkOpen(t, Target{URL: "redis://reader:secret@" + server.Addr}, "")
}

func TestTLSWithAPrivateAuthorityAndAClientCertificate(t *testing.T) {
	cert, key := selfSigned(t)
	stranger, strangerKey := selfSigned(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	addr := free.Addr().String()
	_, port, _ := net.SplitHostPort(addr)
	redistest.Start(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert)

	for flags, want := range map[TLS]string{
		{CACert: cert, SNI: "redis.test", Cert: cert, Key: key}:             "",
		{CACert: cert, SNI: "redis.test", Cert: stranger, Key: strangerKey}: "--cert and --key",
		{CACert: cert, SNI: "redis.test"}:                                   "--cert and --key",
		{CACert: cert, Cert: cert, Key: key}:                                "with --sni",
		{SNI: "redis.test", Cert: cert, Key: key}:                           "with --cacert",
		{CACert: key}:                  "has no PEM certificate",
		{CACert: cert + "x"}:           "no such file",
		{Key: key}:                     "--key needs --cert",
		{Cert: cert, Key: strangerKey}: "does not match",
	} {
		checkOpen(t, Target{URL: "redis://" + addr, TLS: flags}, want)
	}
	checkOpen(t, Target{URL: "rediss://" + addr + "?skip_verify=true", TLS: TLS{Cert: cert, Key: key}}, "")
}

// selfSigned returns the files of a certificate for redis.test that is its own authority.
func selfSigned(t *testing.T) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"redis.test"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "redis.test"
	write := func(kind string, der []byte, err error) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err == nil {
			err = os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	certDER, certErr := x509.CreateCertificate(cryptorand.Reader, template, template, public, private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return write("CERTIFICATE", certDER, certErr), write("PRIVATE KEY", keyDER, keyErr)
}

// checkOpen wants an error that has the given text, or none for "".
func checkOpen(t *testing.T, target Target, want string) {
	t.Helper()
	target.Timeout = time.Minute
	conn, err := Open(t.Context(), target)
	if err == nil {
		conn.Client.Close()
	}
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%+v: got %v, want %q", target, err, want)
	}
}
