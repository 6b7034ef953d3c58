// Package signtest gives tests quick identities, a timestamp authority on
// loopback, and other programs' opinions of signed files.
package signtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"ledgerproof/internal/sign"
)

// KeyTypes lists the kinds of key that tests should cover.
var KeyTypes = []sign.KeyType{sign.RSA3072, sign.P256}

// Option changes a certificate before it is issued.
type Option func(*x509.Certificate)

// Valid sets the period of validity. The default, 2020 to 2090, suits tests with a fixed clock.
func Valid(from, until time.Time) Option {
	return func(c *x509.Certificate) { c.NotBefore, c.NotAfter = from, until }
}

// CA is a certificate authority with a P-256 key.
type CA struct{ sign.Identity }

// NewCA makes a root.
func NewCA(t testing.TB, name string, options ...Option) CA {
	t.Helper()
	return CA{}.Intermediate(t, name, options...)
}

// Certificate returns the CA's own certificate.
func (ca CA) Certificate() *x509.Certificate { return ca.Chain[0] }

// Intermediate makes a CA under this one.
func (ca CA) Intermediate(t testing.TB, name string, options ...Option) CA {
	t.Helper()
	asCA := func(c *x509.Certificate) { c.IsCA, c.KeyUsage = true, x509.KeyUsageCertSign }
	return CA{ca.Issue(t, name, sign.P256, append([]Option{asCA}, options...)...)}
}

// Identity makes a self-signed P-256 identity, the quickest kind.
func Identity(t testing.TB, name string, options ...Option) sign.Identity {
	t.Helper()
	return CA{}.Issue(t, name, sign.P256, options...)
}

var sharedRSAKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Issue makes an identity whose chain ends at the root; the zero CA makes a
// self-signed one. For speed, all RSA identities share one 2048-bit key.
func (ca CA) Issue(t testing.TB, name string, kind sign.KeyType, options ...Option) sign.Identity {
	t.Helper()
	var key crypto.Signer
	var err error
	if kind == sign.P256 {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	} else {
		key, err = sharedRSAKey()
	}
	must(t, err)
	return ca.Certify(t, name, key, options...)
}

// Certify is Issue for a given key.
func (ca CA) Certify(t testing.TB, name string, key crypto.Signer, options ...Option) sign.Identity {
	t.Helper()
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:              time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment,
		BasicConstraintsValid: true,
	}
	for _, option := range options {
		option(template)
	}
	parent, parentKey := template, key
	if ca.Key != nil {
		parent, parentKey = ca.Certificate(), ca.Key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	must(t, err)
	cert, err := x509.ParseCertificate(der)
	must(t, err)
	return sign.Identity{Key: key, Chain: append([]*x509.Certificate{cert}, ca.Chain...)}
}

// CertificateFile writes certificates to a temporary PEM file and returns its path.
func CertificateFile(t testing.TB, certs ...*x509.Certificate) string {
	t.Helper()
	return TempFile(t, "certificates.pem", sign.Identity{Chain: certs}.CertificatesPEM())
}

// TempFile writes data to a file that lasts as long as the test, and returns its path.
func TempFile(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
