package sign_test

import (
	"bytes"
	"maps"
	"testing"

	"github.com/go-pdf/fpdf"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func linkToPageTwo(pdf *fpdf.Fpdf) {
	link := pdf.AddLink()
	pdf.SetLink(link, 0, 2)
	pdf.SetPage(1)
	pdf.Link(10, 10, 40, 10, link)
	pdf.LinkString(10, 30, 40, 10, "https://example.invalid/\nendobj\n")
	pdf.SetPage(2)
}

func wantAttachment(t *testing.T, sig *sign.Signature) {
	t.Helper()
	got, err := sig.Attachment(result.Name)
	if err != nil || !bytes.Equal(got, result.Data) || !sig.ClaimedTime.Equal(signingTime) {
		t.Errorf("got attachment %q (%v) and time %v", got, err, sig.ClaimedTime)
	}
}

func TestPDFIsAccepted(t *testing.T) {
	forEachSigner(t, func(t *testing.T, s signer) {
		signed, err := s.SignPDF(samplePDF(t, linkToPageTwo), []sign.Attachment{result, {Name: "empty.txt"}}, signingTime)
		must(t, err)
		sig, err := sign.CheckPDF(signed)
		s.wantOwnSignature(t, sig, err)
		wantAttachment(t, sig)
		if links := bytes.Count(signed, []byte("/Dest [5 0 R /XYZ 0 841.89 null]>>")); links != 2 {
			t.Errorf("the link to page 2 is in %d revisions, want both", links)
		}
		t.Run("pdfsig", func(t *testing.T) { must(t, signtest.Pdfsig(t, signed)) })
		t.Run("openssl cms", func(t *testing.T) { must(t, signtest.OpenSSLCMS(t, signed, s.root.Certificate())) })
		t.Run("qpdf", func(t *testing.T) {
			must(t, signtest.Qpdf(t, signed))
			if got := signtest.QpdfAttachment(t, signed, result.Name); !bytes.Equal(got, result.Data) {
				t.Errorf("got attachment %q", got)
			}
			if got := signtest.QpdfBookmarks(t, signed); !maps.Equal(got, map[string]int{"One": 1, "Two": 2}) {
				t.Errorf("got bookmarks %v", got)
			}
		})
	})
}

func TestWorkbookIsAccepted(t *testing.T) {
	forEachSigner(t, func(t *testing.T, s signer) {
		signed := signedBook(t, s.Identity)
		sig, err := sign.CheckXLSX(signed)
		s.wantOwnSignature(t, sig, err)
		wantAttachment(t, sig)
		t.Run("LibreOffice", func(t *testing.T) { must(t, signtest.LibreOffice(t, signed, s.Chain[0])) })
	})
}

func TestEnvelopeIsAccepted(t *testing.T) {
	forEachSigner(t, func(t *testing.T, s signer) {
		envelope, err := s.SignStatement(statement)
		must(t, err)
		sig, err := envelope.Check()
		s.wantOwnSignature(t, sig, err)
		t.Run("openssl dgst", func(t *testing.T) { must(t, signtest.OpenSSLEnvelope(t, envelope, s.Chain[0])) })
	})
}
