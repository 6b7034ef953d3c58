package sign_test

import (
	"bytes"
	"encoding/base64"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func openssl(t *testing.T, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("openssl is not installed, so it cannot make this file")
	}
	out, err := exec.Command("openssl", args...).Output()
	must(t, err)
	return out
}

func TestCertificatesAsPeopleSaveThem(t *testing.T) {
	id := newSigner(t, sign.P256, false)
	clean := id.CertificatesPEM()
	marked := bytes.ReplaceAll(clean, []byte("-----BEGIN"), []byte("\uFEFF-----BEGIN"))
	utf16 := func(order unicode.Endianness) []byte {
		text, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(marked)
		must(t, err)
		return text
	}
	p7b := func(form string) []byte {
		return openssl(t, "crl2pkcs7", "-nocrl", "-certfile", signtest.TempFile(t, "chain.pem", clean), "-outform", form)
	}
	for name, data := range map[string][]byte{
		"joined, with marks": marked,
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
		"p7b as DER":         p7b("DER"),
		"p7b as PEM":         p7b("PEM"),
		"p7b from Windows":   bytes.ReplaceAll(p7b("PEM"), []byte(" PKCS7-"), []byte(" CERTIFICATE-")),
	} {
		chain, err := sign.LoadCertificates(signtest.TempFile(t, "chain", data))
		if err != nil || !bytes.Equal(sign.Identity{Chain: chain}.CertificatesPEM(), clean) {
			t.Errorf("%s: got %d certificates and %v", name, len(chain), err)
		}
	}
}

func TestAnUnreadPKCS12FileIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "identity.pem")
	must(t, signtest.Identity(t, "Test signer").Save(path, false))
	export := func(options string) []byte {
		args := []string{"pkcs12", "-export", "-in", path, "-passout", "pass:x"}
		return openssl(t, append(args, strings.Fields(options)...)...)
	}
	usual := export("")
	for _, c := range []struct {
		says string
		data []byte
	}{
		{"in BER", slices.Concat([]byte{0x30, 0x80}, usual[4:], []byte{0, 0})},
		{"base64 text", base64.StdEncoding.AppendEncode(nil, usual)},
		{"no integrity check", export("-nomac -certpbe aes-256-cbc")},
		{"SHA-224", export("-macalg sha224")},
		{"SHA-384", export("-macalg sha384")},
		{"3DES", export("-keypbe des-ede3-cbc")},
		{"Camellia", export("-certpbe camellia-256-cbc")},
		{"no private key", export("-nokeys")},
		{"no certificate", export("-nocerts")},
	} {
		t.Run(c.says, func(t *testing.T) {
			_, err := sign.Load(signtest.TempFile(t, "id.p12", c.data), "", func() (string, error) { return "x", nil })
			wantError(t, err, c.says)
			wantError(t, err, "openssl ")
		})
	}
}
