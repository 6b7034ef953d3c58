package signtest

import (
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/digitorus/timestamp"

	"ledgerproof/internal/sign"
)

// Authority is an RFC 3161 timestamp authority on loopback.
// Change its fields only while no request is under way.
type Authority struct {
	URL    string
	Root   *x509.Certificate // trust this to trust the authority
	Signer sign.Identity
	// Edit, if set, changes each token before it is signed, to set its time or to spoil it.
	Edit func(*timestamp.Timestamp)
}

// NewAuthority starts an authority that stops when the test ends.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	root := NewCA(t, "Test timestamp root")
	authority := &Authority{
		Root:   root.Certificate(),
		Signer: root.Issue(t, "Test timestamp authority", sign.P256, ForTimestamping),
	}
	server := httptest.NewServer(authority)
	t.Cleanup(server.Close)
	authority.URL = server.URL
	return authority
}

// ForTimestamping is an Option that adds the critical extended key usage of RFC 3161.
func ForTimestamping(c *x509.Certificate) {
	onlyTimeStamping := []byte{0x30, 0x0a, 0x06, 0x08, 0x2b, 0x06, 0x01, 0x05, 0x05, 0x07, 0x03, 0x08}
	usage := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: onlyTimeStamping}
	c.ExtraExtensions = append(c.ExtraExtensions, usage)
}

func (a *Authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := a.answer(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/timestamp-reply")
	_, _ = w.Write(reply) // the client reports a reply that is cut off
}

func (a *Authority) answer(body io.Reader) ([]byte, error) {
	query, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	request, err := timestamp.ParseRequest(query)
	if err != nil {
		return nil, err
	}
	token := &timestamp.Timestamp{
		HashAlgorithm:     request.HashAlgorithm,
		HashedMessage:     request.HashedMessage,
		Nonce:             request.Nonce,
		AddTSACertificate: request.Certificates,
		Time:              time.Now().UTC(),
		Accuracy:          time.Second,
		Policy:            asn1.ObjectIdentifier{2, 999, 1}, // the arc for examples
	}
	if a.Edit != nil {
		a.Edit(token)
	}
	return token.CreateResponseWithOpts(a.Signer.Chain[0], a.Signer.Key, crypto.SHA256)
}
