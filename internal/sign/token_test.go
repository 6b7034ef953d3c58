package sign

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"os"
	"strings"
	"testing"
	"time"
)

// storedToken returns the timestamp of a stored file, and its parts.
func storedToken(t testing.TB) (*Timestamp, signedData) {
	data, err := os.ReadFile("testdata/ecdsa-stamped.json")
	if err != nil {
		t.Fatal(err)
	}
	file, err := CheckFile(data)
	if err != nil {
		t.Fatal(err)
	}
	signed, _, err := parseCMS(file.Signature.Timestamp.Token)
	if err != nil {
		t.Fatal(err)
	}
	return file.Signature.Timestamp, signed
}

func tokenOf(signed signedData) []byte { return mustMarshal(contentInfo{oidSignedData, signed}) }

func TestTokenWithAnAttributeCertificate(t *testing.T) {
	stamp, signed := storedToken(t)
	signed.Version = 4
	if _, err := checkToken(tokenOf(signed), stamp.Stamped); err == nil {
		t.Error("a version that nothing calls for was accepted")
	}
	attributeCertificate := []byte{0xA2, 2, 0x30, 0}
	signed.Certificates = implicitSet(signed.Certificates.Bytes, attributeCertificate)
	if _, err := checkToken(tokenOf(signed), stamp.Stamped); err != nil {
		t.Error(err)
	}
}

// streamed writes DER as a streaming encoder would: no lengths on what is compound, and octet strings in pieces.
func streamed(der []byte) (ber []byte) {
	for len(der) > 0 {
		var v asn1.RawValue
		der, _ = asn1.Unmarshal(der, &v)
		switch {
		case v.IsCompound:
			ber = append(append(append(ber, v.FullBytes[0], 0x80), streamed(v.Bytes)...), 0, 0)
		case v.FullBytes[0] == asn1.TagOctetString:
			half := len(v.Bytes) / 2
			pieces := append(mustMarshal(v.Bytes[:half]), mustMarshal(v.Bytes[half:])...)
			ber = append(append(append(ber, 0x24, 0x80), pieces...), 0, 0)
		default:
			ber = append(append(ber, v.FullBytes[0], 0x82, byte(len(v.Bytes)>>8), byte(len(v.Bytes))), v.Bytes...)
		}
	}
	return ber
}

func TestTokenInBERIsConverted(t *testing.T) {
	stamp, _ := storedToken(t)
	reply := mustMarshal([]any{struct{ Code int }{}, asn1.RawValue{FullBytes: stamp.Token}})
	token, err := tokenIn(streamed(reply))
	if err != nil || !bytes.Equal(token, stamp.Token) {
		t.Errorf("got another token, and %v", err)
	}
}

func FuzzDefinite(f *testing.F) {
	stamp, _ := storedToken(f)
	f.Add(streamed(stamp.Token))
	f.Add(bytes.Repeat([]byte{0x30, 0x80}, 1000))
	f.Add([]byte("\x04\x89\xff\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, ber []byte) {
		der, err := definite(ber)
		if err != nil {
			return
		}
		if again, err := definite(der); err != nil || !bytes.Equal(again, der) {
			t.Errorf("the result is not stable: %v", err)
		}
	})
}

func TestPSSTakesItsSaltLengthFromTheParameters(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	_, signed := storedToken(t)
	signer := signed.Signers[0]
	signer.Algorithm.Algorithm = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 10}
	for _, c := range []struct{ used, stated int }{{20, 20}, {32, 32}, {222, 222}, {32, 20}} {
		signer.Algorithm.Parameters.FullBytes = mustMarshal(struct {
			Hash pkix.AlgorithmIdentifier `asn1:"explicit,tag:0"`
			Salt int                      `asn1:"optional,explicit,tag:2,default:20"`
		}{signer.Digest, c.stated})
		options := &rsa.PSSOptions{SaltLength: c.used}
		signer.Value, _ = rsa.SignPSS(rand.Reader, key, crypto.SHA256, digestOf(signer.signedBytes()), options)
		err := verifyToken(&x509.Certificate{PublicKey: key.Public()}, signer, x509.SHA256WithRSAPSS, crypto.SHA256)
		if (err == nil) != (c.used == c.stated) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestARejectionGivesItsReasons(t *testing.T) {
	text := asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte("no credit\x1b[2J")}
	_, err := tokenIn(mustMarshal([]any{[]any{2, []any{text}, asn1.BitString{Bytes: []byte{0x80, 2}, BitLength: 15}}}))
	for _, words := range []string{"rejected", "badAlg", "timeNotAvailable", `"no credit\x1b[2J"`} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %s", err, words)
		}
	}
}

func TestATokenFromTheFutureIsNotTrusted(t *testing.T) {
	stamp, _ := storedToken(t)
	trust, sig := Trust{Authorities: stamp.Chain}, &Signature{Intact: true, Timestamp: stamp}
	for ahead, trusted := range map[time.Duration]bool{time.Minute: true, time.Hour: false} {
		if got := trust.authority(sig, stamp.Time.Add(-ahead)); got.Trusted != trusted {
			t.Errorf("%s ahead: got %+v", ahead, got)
		}
	}
}
