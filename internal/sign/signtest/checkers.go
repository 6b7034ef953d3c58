package signtest

import (
	"bytes"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"ledgerproof/internal/sign"
)

// A checker returns nil if another program accepts the file, and that program's
// words if not. It skips the test if the program is missing, so give each checker
// a subtest of its own.

// xlsxCheckerVariable names the script that has LibreOffice check a workbook.
// It takes the workbook and the signer's PEM certificate, and exits 0 for a
// valid signature, 1 for an invalid one and 2 if it could not run.
const xlsxCheckerVariable = "LEDGERPROOF_XLSX_JUDGE"

func run(t testing.TB, tool string, args ...string) ([]byte, error) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("%s is not installed, so it cannot check this file", tool)
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), tool, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", filepath.Base(tool), err, out, &stderr)
	}
	return out, err
}

// Pdfsig checks a PDF's signature and that it covers the whole file.
func Pdfsig(t testing.TB, pdf []byte) error {
	t.Helper()
	// Its exit code is 0 even for a digest mismatch.
	out, err := run(t, "pdfsig", "-nocert", "-no-ocsp", TempFile(t, "report.pdf", pdf))
	valid := bytes.Contains(out, []byte("Signature is Valid"))
	whole := bytes.Contains(out, []byte("- Total document signed"))
	if err == nil && (!valid || !whole) {
		err = fmt.Errorf("pdfsig:\n%s", out)
	}
	return err
}

// Qpdf checks a PDF's structure. A warning counts as a refusal.
func Qpdf(t testing.TB, pdf []byte) error {
	t.Helper()
	_, err := run(t, "qpdf", "--check", TempFile(t, "report.pdf", pdf))
	return err
}

// QpdfAttachment returns an attachment as qpdf finds it.
func QpdfAttachment(t testing.TB, pdf []byte, name string) []byte {
	t.Helper()
	out, err := run(t, "qpdf", "--show-attachment="+name, TempFile(t, "report.pdf", pdf))
	must(t, err)
	return out
}

// QpdfBookmarks returns the page, from 1, that each top-level bookmark opens, by title.
func QpdfBookmarks(t testing.TB, pdf []byte) map[string]int {
	t.Helper()
	out, err := run(t, "qpdf", "--json", "--json-key=outlines", TempFile(t, "report.pdf", pdf))
	must(t, err)
	var document struct {
		Outlines []struct {
			Title string
			Page  int `json:"destpageposfrom1"`
		}
	}
	must(t, json.Unmarshal(out, &document))
	pages := map[string]int{}
	for _, outline := range document.Outlines {
		pages[outline.Title] = outline.Page
	}
	return pages
}

var byteRange = regexp.MustCompile(`/ByteRange \[0 (\d+) (\d+) \d+\]`)

// OpenSSLCMS checks a PDF's signature as CAdES, with its chain up to root.
func OpenSSLCMS(t testing.TB, pdf []byte, root *x509.Certificate) error {
	t.Helper()
	match := byteRange.FindSubmatch(pdf)
	if match == nil {
		return errors.New("the PDF has no /ByteRange")
	}
	start, _ := strconv.Atoi(string(match[1]))
	end, _ := strconv.Atoi(string(match[2]))
	if start+2 > end || end > len(pdf) {
		return errors.New("the /ByteRange does not fit the PDF")
	}
	cms, err := hex.DecodeString(string(pdf[start+1 : end-1]))
	if err != nil {
		return err
	}
	_, err = run(t, "openssl", "cms", "-verify", "-cades", "-binary", "-inform", "DER",
		"-purpose", "any", "-out", os.DevNull,
		"-in", TempFile(t, "sig.der", cms),
		"-content", TempFile(t, "ranges.bin", append(pdf[:start:start], pdf[end:]...)),
		"-CAfile", CertificateFile(t, root))
	return err
}

// OpenSSLTimestamp checks a token over the stamped bytes, with its chain up to root.
func OpenSSLTimestamp(t testing.TB, stamp *sign.Timestamp, root *x509.Certificate) error {
	t.Helper()
	if stamp == nil {
		return errors.New("there is no timestamp")
	}
	_, err := run(t, "openssl", "ts", "-verify", "-token_in", "-in", TempFile(t, "token.der", stamp.Token),
		"-data", TempFile(t, "stamped.bin", stamp.Stamped), "-CAfile", CertificateFile(t, root))
	return err
}

// OpenSSLEnvelope checks an envelope's first signature against the signer's key.
func OpenSSLEnvelope(t testing.TB, envelope *sign.Envelope, signer *x509.Certificate) error {
	t.Helper()
	if len(envelope.Signatures) == 0 {
		return errors.New("the envelope has no signature")
	}
	signed := fmt.Appendf(nil, "DSSEv1 %d %s %d %s",
		len(envelope.PayloadType), envelope.PayloadType, len(envelope.Payload), envelope.Payload)
	key := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: signer.RawSubjectPublicKeyInfo})
	_, err := run(t, "openssl", "dgst", "-sha256", "-verify", TempFile(t, "pub.pem", key),
		"-signature", TempFile(t, "sig", envelope.Signatures[0].Sig), TempFile(t, "pae", signed))
	return err
}

// LibreOffice checks a workbook's signature, its coverage and who made it.
func LibreOffice(t testing.TB, book []byte, signer *x509.Certificate) error {
	t.Helper()
	script := os.Getenv(xlsxCheckerVariable)
	if script == "" {
		t.Skipf("%s is not set, so LibreOffice cannot check this workbook", xlsxCheckerVariable)
	}
	if _, err := exec.LookPath(script); err != nil {
		t.Fatalf("%s: %v", xlsxCheckerVariable, err)
	}
	_, err := run(t, script, TempFile(t, "report.xlsx", book), CertificateFile(t, signer))
	if exit := (*exec.ExitError)(nil); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 1) {
		t.Fatalf("the checker could not run: %v", err) // this must not pass for a refusal
	}
	return err
}
