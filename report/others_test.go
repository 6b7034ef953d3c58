package report

import (
	"bytes"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
	"ledgerproof/verify"
)

func TestOtherProgramsAcceptTheFiles(t *testing.T) {
	ca, authority := signtest.NewCA(t, "Test root"), signtest.NewAuthority(t)
	for _, kind := range signtest.KeyTypes {
		signer := ca.Issue(t, "Test signer", kind)
		signer.TSA = authority.URL
		r := reportOn(t, Settings{}, verify.Options{}, editedSample)
		r.Time = time.Now()
		files := must(r.Sign(signer))(t)
		checks := map[string]func(*testing.T) error{
			"pdfsig":      func(t *testing.T) error { return signtest.Pdfsig(t, files.PDF) },
			"qpdf":        func(t *testing.T) error { return signtest.Qpdf(t, files.PDF) },
			"LibreOffice": func(t *testing.T) error { return signtest.LibreOffice(t, files.XLSX, signer.Chain[0]) },
		}
		for name, data := range map[string][]byte{"pdf": files.PDF, "xlsx": files.XLSX, "json": files.JSON} {
			checks["timestamp of "+name] = func(t *testing.T) error {
				sig := must(sign.CheckFile(data))(t).Signature
				if decision := (sign.Trust{Authorities: []*x509.Certificate{authority.Root}}).Authority(sig); !decision.Trusted {
					t.Fatal(decision.Reason)
				}
				return signtest.OpenSSLTimestamp(t, sig.Timestamp, authority.Root)
			}
		}
		for name, check := range checks {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				if err := check(t); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestAFailedTimestampGivesNoFile(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	signer := signtest.Identity(t, "Test signer")
	signer.TSA = server.URL
	if files, err := reportOn(t, Settings{}, verify.Options{}, soundSample).Sign(signer); err == nil || files.JSON != nil {
		t.Errorf("got %d bytes and %v", len(files.JSON), err)
	}
}

func TestThePrintedCommandsWork(t *testing.T) {
	needs(t, "sh", "pdfsig", "qpdf", "openssl", "jq", "base64")
	signer, dir := signtest.NewCA(t, "Test root").Issue(t, "Test signer", sign.P256), t.TempDir()
	r := reportOn(t, Settings{}, verify.Options{}, soundSample)
	for name, data := range map[string][]byte{"report.pdf": must(r.Sign(signer))(t).PDF, "signer.pem": signer.CertificatesPEM()} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var lines []string
	for _, b := range (&composer{Report: r, signer: signer}).signature().blocks {
		if commands, ok := b.(listing); ok {
			lines = append(lines, commands.lines(newPage(&document{}, false))...)
		}
	}
	shell := exec.Command("sh", "-ec", strings.Join(lines, "\n"))
	shell.Dir = dir
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantAll(t, string(bytes.ReplaceAll(out, []byte(":"), nil)), "Signature is Valid", "Total document signed",
		strings.ToUpper(sign.Fingerprint(signer.Chain[0])), "Verified OK")
}
