package sign_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/go-pdf/fpdf"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func TestEveryChangedByteOfAPDFIsRefused(t *testing.T) {
	for _, s := range []signer{newSigner(t, sign.RSA3072, false), newSigner(t, sign.P256, true)} {
		s.Chain = s.Chain[:2]
		signed := signedPDF(t, s.Identity)
		// A stamped file has 60,000 digits of padding; a sample of it will do.
		paddingEnd := bytes.LastIndex(signed, []byte("00>"))
		paddingStart := len(bytes.TrimRight(signed[:paddingEnd], "0"))
		for i, original := range signed {
			if i > paddingStart+8 && i < paddingEnd-8 && i%499 != 0 {
				continue
			}
			changes := []byte{original ^ 1}
			if digit := strings.IndexByte("0123456789abcdef", original); digit >= 0 {
				changes[0] = "1032547698badcfe"[digit] // still hex, so that the CMS itself changes
				if digit >= 10 && i%16 == 0 {
					changes = append(changes, original-'a'+'A')
				}
			}
			for _, signed[i] = range changes {
				if sig, err := sign.CheckPDF(signed); err != nil || sig.Intact {
					t.Errorf("byte %d changed from %q to %q, after %q: error %v", i, original, signed[i], signed[max(0, i-24):i], err)
				}
			}
			signed[i] = original
		}
	}
}

func TestDamagedPDF(t *testing.T) {
	signed := signedPDF(t, signtest.Identity(t, "Test signer"))
	for name, c := range map[string]struct {
		data []byte
		says string
	}{
		"unsigned":          {samplePDF(t), "not signed"},
		"appended revision": {slices.Concat(signed, []byte("4 0 obj\n<<>>\nendobj\n%%EOF\n")), "appended"},
		"appended newline":  {slices.Concat(signed, []byte("\n")), "appended"},
		"appended to self":  {slices.Concat(signed, signed), "do not fit"},
		"prepended":         {slices.Concat([]byte("\n"), signed), "do not fit"},
		"cut off":           {signed[:len(signed)-1], "cut off"},
		"edited":            {replace(t, signed, "/Helvetica", "/Helvetico"), "PDF was changed"},
		"partly covered":    {replace(t, signed, "/ByteRange [0 ", "/ByteRange [9 "), "damaged"},
		"padding":           {replace(t, signed, "00>\n/Reference", "01>\n/Reference"), "signature data was changed"},
		"another kind":      {replace(t, signed, "ETSI.CAdES.detached", "adbe.pkcs7.detached"), "another program"},
	} {
		t.Run(name, func(t *testing.T) {
			sig, err := sign.CheckPDF(c.data)
			wantBroken(t, sig, err, c.says)
		})
	}
	_, err := sign.CheckPDF(statement)
	wantError(t, err, "not a PDF")
}

func TestPDFCheckersRefuseDamage(t *testing.T) {
	id := signtest.Identity(t, "Test signer")
	edited := replace(t, signedPDF(t, id), "/Helvetica", "/Helvetico")
	t.Run("pdfsig", func(t *testing.T) {
		wantError(t, signtest.Pdfsig(t, edited), "Digest Mismatch")
		wantError(t, signtest.Pdfsig(t, append(signedPDF(t, id), "%more\n"...)), "Not total document signed")
	})
	t.Run("openssl", func(t *testing.T) { wantError(t, signtest.OpenSSLCMS(t, edited, id.Chain[0]), "failure") })
}

func TestSignPDFRefuses(t *testing.T) {
	id := signtest.Identity(t, "Test signer")
	plain := samplePDF(t)
	for says, c := range map[string]struct {
		pdf         []byte
		attachments []sign.Attachment
	}{
		"not laid out":    {pdf: plain[:len(plain)/2]},
		"already signed":  {pdf: signedPDF(t, id)},
		"encrypted":       {pdf: samplePDF(t, func(p *fpdf.Fpdf) { p.SetProtection(0, "", "owner") })},
		"has attachments": {pdf: samplePDF(t, func(p *fpdf.Fpdf) { p.SetAttachments([]fpdf.Attachment{{Filename: "a"}}) })},
		"twice":           {plain, []sign.Attachment{result, result}},
		"use letters":     {plain, []sign.Attachment{{Name: "../a) /B"}}},
		"media type":      {plain, []sign.Attachment{{Name: "a", MediaType: "text/plain; charset=utf-8"}}},
	} {
		t.Run(says, func(t *testing.T) {
			_, err := id.SignPDF(c.pdf, c.attachments, signingTime)
			wantError(t, err, says)
		})
	}
}

func TestPDFAttachments(t *testing.T) {
	id := signtest.Identity(t, "Test signer")
	inner := signedPDF(t, id)
	signed, err := id.SignPDF(samplePDF(t), []sign.Attachment{{Name: "z.pdf", Data: inner}, result}, signingTime)
	must(t, err)
	sig, err := sign.CheckPDF(signed)
	wantIntact(t, sig, err)
	if got, err := sig.Attachment("z.pdf"); err != nil || !bytes.Equal(got, inner) {
		t.Errorf("the attached PDF came back changed (%v)", err)
	}
	if _, err := sig.Attachment("json"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a missing attachment", err)
	}
}

func TestTheSignatureStaysWithinTheLimitOfAString(t *testing.T) {
	pdf := signedPDF(t, newSigner(t, sign.RSA3072, true).Identity)
	_, contents, _ := bytes.Cut(pdf, []byte("]\n/Contents <"))
	if digits := bytes.IndexByte(contents, '>'); digits <= 0 || digits > 32767 {
		t.Errorf("the signature has %d digits", digits)
	}
	huge := func(c *x509.Certificate) { c.Subject.Organization = []string{strings.Repeat("x", 20000)} }
	_, err := signtest.Identity(t, "Test signer", huge).SignPDF(samplePDF(t), nil, signingTime)
	wantError(t, err, "too large")
}

func TestLargeChainsAndCurvesFit(t *testing.T) {
	bulky := func(c *x509.Certificate) { c.Subject.Organization = []string{strings.Repeat("x", 4000)} }
	ca := signtest.NewCA(t, "Test root", bulky).Intermediate(t, "Test issuer", bulky)
	for _, curve := range []elliptic.Curve{elliptic.P384(), elliptic.P521()} {
		key, err := ecdsa.GenerateKey(curve, rand.Reader)
		must(t, err)
		id := ca.Certify(t, "Test signer", key)
		sig, err := sign.CheckPDF(signedPDF(t, id))
		wantIntact(t, sig, err)
		sig, err = sign.CheckXLSX(signedBook(t, id))
		wantIntact(t, sig, err)
	}
}
