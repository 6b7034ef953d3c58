package sign_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-pdf/fpdf"
	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

var (
	signingTime = time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	statement   = []byte(`{"verdict":"verified"}`)
	result      = sign.Attachment{Name: "report.json", MediaType: "application/json", Description: "Résultat (JSON)", Data: statement}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one that says %q", err, words)
	}
}

func wantIntact(t testing.TB, sig *sign.Signature, err error) {
	t.Helper()
	must(t, err)
	if !sig.Intact || sig.Problem != "" {
		t.Fatalf("the signature is not intact: %s", sig.Problem)
	}
}

func wantBroken(t testing.TB, sig *sign.Signature, err error, words string) {
	t.Helper()
	must(t, err)
	if sig.Intact || sig.Problem == "" || !strings.Contains(sig.Problem, words) {
		t.Fatalf("got intact=%v and problem %q, want a problem that says %q", sig.Intact, sig.Problem, words)
	}
	if _, err := sig.Attachment(result.Name); err == nil {
		t.Fatal("a broken signature handed out its attachment")
	}
}

// signer is an identity under an intermediate CA, with what it takes to trust it.
type signer struct {
	sign.Identity
	root      signtest.CA
	authority *signtest.Authority // nil without a timestamp
}

func newSigner(t testing.TB, kind sign.KeyType, stamped bool) signer {
	s := signer{root: signtest.NewCA(t, "Test root")}
	s.Identity = s.root.Intermediate(t, "Test issuer, R&D <é>").Issue(t, "Test signer", kind)
	if stamped {
		s.authority = signtest.NewAuthority(t)
		s.TSA = s.authority.URL
	}
	return s
}

func forEachSigner(t *testing.T, test func(*testing.T, signer)) {
	for _, kind := range signtest.KeyTypes {
		for _, stamped := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,stamped=%v", kind, stamped), func(t *testing.T) { test(t, newSigner(t, kind, stamped)) })
		}
	}
}

func (s signer) wantOwnSignature(t *testing.T, sig *sign.Signature, err error) {
	t.Helper()
	wantIntact(t, sig, err)
	if !bytes.Equal(sign.Identity{Chain: sig.Chain}.CertificatesPEM(), s.CertificatesPEM()) {
		t.Error("the signature does not show the signer's chain")
	}
	if (sig.Timestamp != nil) != (s.authority != nil) {
		t.Fatalf("got timestamp %v", sig.Timestamp)
	}
	if s.authority != nil {
		t.Run("openssl ts", func(t *testing.T) { must(t, signtest.OpenSSLTimestamp(t, sig.Timestamp, s.authority.Root)) })
	}
}

func samplePDF(t testing.TB, edits ...func(*fpdf.Fpdf)) []byte {
	pdf := fpdf.New("P", "mm", "A4", "")
	pdf.SetFont("Helvetica", "", 12)
	for _, title := range []string{"One", "Two"} {
		pdf.AddPage()
		pdf.Bookmark(title, 0, 0)
		pdf.Cell(40, 10, title)
	}
	for _, edit := range edits {
		edit(pdf)
	}
	var out bytes.Buffer
	must(t, pdf.Output(&out))
	return out.Bytes()
}

func sampleBook(t testing.TB) []byte {
	book := excelize.NewFile()
	must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"verified", 12345}))
	must(t, book.SetCellHyperLink("Sheet1", "A1", "https://example.invalid/?a=1", "External"))
	must(t, book.AddChart("Sheet1", "D1", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Sheet1!$B$1:$B$1"}}}))
	out, err := book.WriteToBuffer()
	must(t, err)
	return out.Bytes()
}

func signedPDF(t testing.TB, id sign.Identity) []byte {
	signed, err := id.SignPDF(samplePDF(t), []sign.Attachment{result}, signingTime)
	must(t, err)
	return signed
}

func signedBook(t testing.TB, id sign.Identity) []byte {
	signed, err := id.SignXLSX(sampleBook(t), signingTime, result)
	must(t, err)
	return signed
}

// replace fails the test if there is nothing to replace, so that no case passes by changing nothing.
func replace(t testing.TB, data []byte, old, with string) []byte {
	t.Helper()
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("%q is not there to replace", old)
	}
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}
