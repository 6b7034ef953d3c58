package sign_test

import (
	"crypto/x509"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/timestamp"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFailedTimestampIsAnError(t *testing.T) {
	editing := func(edit func(*timestamp.Timestamp)) string {
		authority := signtest.NewAuthority(t)
		authority.Edit = edit
		return authority.URL
	}
	replying := func(body []byte) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	}
	redirecting := func(to string) string {
		return serve(t, http.RedirectHandler(to, http.StatusTemporaryRedirect).ServeHTTP)
	}
	rejection, err := timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.BadRequest)
	must(t, err)
	unfit, wrongKey := signtest.NewAuthority(t), signtest.NewAuthority(t)
	unfit.Signer = signtest.Identity(t, "Test signer")
	wrongKey.Signer.Key = unfit.Signer.Key
	shared := signtest.NewAuthority(t)
	shared.Signer = signtest.Identity(t, "Test authority", usedFor(x509.ExtKeyUsageTimeStamping))
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") })

	id := signtest.Identity(t, "Test signer")
	pdf, book := samplePDF(t), sampleBook(t)
	for _, c := range []struct{ says, url string }{
		{"nonce", editing(func(s *timestamp.Timestamp) { s.Nonce = big.NewInt(1) })},
		{"nonce", editing(func(s *timestamp.Timestamp) { s.Nonce = nil })},
		{"another signature", editing(func(s *timestamp.Timestamp) { s.HashedMessage[0] ^= 1 })},
		{"does not carry", editing(func(s *timestamp.Timestamp) { s.AddTSACertificate = false })},
		{"not valid at", editing(func(s *timestamp.Timestamp) { s.Time = year(2019) })},
		{"in the future", editing(func(s *timestamp.Timestamp) { s.Time = time.Now().Add(time.Hour) })},
		{"not reserved for timestamping", shared.URL},
		{"not for timestamping", unfit.URL},
		{"signature on the token is wrong", wrongKey.URL},
		{"rejected", replying(rejection)},
		{"not an RFC 3161", replying([]byte("<html>"))},
		{"larger than the limit", replying(make([]byte, 1<<20))},
		{"status 404", serve(t, http.NotFound)},
		{"not the address that was named", redirecting(elsewhere)},
		{"too often", redirecting("/again")},
		{"http:// or https://", "no address"},
	} {
		t.Run(c.says, func(t *testing.T) {
			id.TSA = c.url
			_, err := id.SignStatement(statement)
			wantError(t, err, c.says)
			_, err = id.SignPDF(pdf, nil, signingTime)
			wantError(t, err, c.says)
			_, err = id.SignXLSX(book, signingTime)
			wantError(t, err, c.says)
		})
	}
}

func TestSilentAuthorityIsGivenUp(t *testing.T) {
	sign.SetAuthorityTimeout(t, 20*time.Millisecond)
	id := signtest.Identity(t, "Test signer")
	id.TSA = serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}) + "/?key=secret"
	_, err := id.SignStatement(statement)
	wantError(t, err, "did not answer within")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("the error repeats the URL: %v", err)
	}
}

func TestTokensFromOpenSSL(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("openssl is not installed, so it cannot act as the authority")
	}
	root := signtest.NewCA(t, "Test timestamp root")
	for _, c := range []struct {
		kind             sign.KeyType
		digest, certHash string
	}{{sign.RSA3072, "sha256", "sha1"}, {sign.RSA3072, "sha512", "sha256"}, {sign.P256, "sha384", "sha512"}} {
		dir := t.TempDir()
		authority := root.Intermediate(t, "Test issuer").Issue(t, "Test timestamp authority", c.kind, signtest.ForTimestamping)
		must(t, authority.Save(filepath.Join(dir, "tsa.pem"), false))
		config := signtest.TempFile(t, "tsa.cnf", []byte("[tsa]\ndefault_tsa=t\n[t]\nserial=serial\ndefault_policy=2.999.1\n"+
			"digests=sha256\naccuracy=secs:1\nordering=yes\ntsa_name=yes\nclock_precision_digits=3\n"+
			"signer_digest="+c.digest+"\ness_cert_id_alg="+c.certHash+"\n"))
		issuers := signtest.CertificateFile(t, authority.Chain[1:]...)
		id := signtest.Identity(t, "Test signer")
		id.TSA = serve(t, func(w http.ResponseWriter, r *http.Request) {
			reply := exec.Command("openssl", "ts", "-reply", "-config", config, "-queryfile", "/dev/stdin", "-signer", "tsa.pem", "-inkey", "tsa.pem", "-chain", issuers)
			var complaints strings.Builder
			reply.Dir, reply.Stdin, reply.Stdout, reply.Stderr = dir, r.Body, w, &complaints
			if err := reply.Run(); err != nil {
				t.Errorf("openssl ts -reply: %v\n%s", err, &complaints)
			}
		})
		sig, err := sign.CheckPDF(signedPDF(t, id))
		wantIntact(t, sig, err)
		if decision := trusting(root.Certificate()).Authority(sig); !decision.Trusted {
			t.Errorf("%v: %s", c, decision.Reason)
		}
	}
}
