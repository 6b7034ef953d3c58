package sign_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"ledgerproof/internal/sign"
)

// The files in testdata stand for those that users have stored. Never make them
// again: if one stops checking, so do theirs.
func stored(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return data
}

func TestStoredFilesStillCheck(t *testing.T) {
	roots, err := sign.LoadCertificates(filepath.Join("testdata", "roots.pem"))
	must(t, err)
	for extension, check := range map[string]func([]byte) (*sign.Signature, error){".pdf": sign.CheckPDF, ".xlsx": sign.CheckXLSX, ".json": checkEnvelopeJSON} {
		for name, basis := range map[string]sign.TimeBasis{"rsa": sign.AtClaimedTime, "ecdsa-stamped": sign.AtTimestamp} {
			t.Run(name+extension, func(t *testing.T) {
				sig, err := check(stored(t, name+extension))
				wantIntact(t, sig, err)
				if extension == ".json" {
					sig.ClaimedTime = signingTime
				} else {
					wantAttachment(t, sig)
				}
				if got := trusting(roots...).Signer(sig, year(2100)); !got.Trusted || got.Basis != basis {
					t.Errorf("got %+v", got)
				}
			})
		}
	}
}

// fuzzCheck demands that whatever passes for intact has the content of a seed.
func fuzzCheck(f *testing.F, extension string, check func([]byte) (*sign.Signature, error), content func(testing.TB, []byte) any) {
	seeds := [][]byte{stored(f, "rsa"+extension), stored(f, "ecdsa-stamped"+extension)}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		sig, err := check(data)
		if err != nil {
			return
		}
		if sig.Intact != (sig.Problem == "") {
			t.Fatalf("got intact=%v and problem %q", sig.Intact, sig.Problem)
		}
		if sig.Intact && !reflect.DeepEqual(content(t, data), content(t, seeds[0])) && !reflect.DeepEqual(content(t, data), content(t, seeds[1])) {
			t.Fatal("changed content passed for intact")
		}
	})
}

func FuzzCheckPDF(f *testing.F) {
	f.Add(samplePDF(f))
	fuzzCheck(f, ".pdf", sign.CheckPDF, func(_ testing.TB, data []byte) any { return data })
}

func FuzzCheckXLSX(f *testing.F) {
	f.Add(sampleBook(f))
	fuzzCheck(f, ".xlsx", sign.CheckXLSX, func(t testing.TB, data []byte) any { return unzip(t, data) })
}

func FuzzCheckEnvelope(f *testing.F) {
	fuzzCheck(f, ".json", checkEnvelopeJSON, func(t testing.TB, data []byte) any {
		var envelope sign.Envelope
		must(t, envelope.UnmarshalJSON(data))
		return []any{envelope.PayloadType, envelope.Payload, envelope.Signatures[0].KeyID}
	})
}

// Zip's checksums stop nearly every change before it reaches the XML, so this
// target changes the signature part and then zips it.
func FuzzSignaturePart(f *testing.F) {
	parts := unzip(f, stored(f, "ecdsa-stamped.xlsx"))
	original := parts[signaturePart]
	f.Add(original)
	f.Fuzz(func(t *testing.T, document []byte) {
		parts[signaturePart] = document
		sig, err := sign.CheckXLSX(rezip(t, parts))
		must(t, err)
		signed := func(document []byte) []byte {
			before, _, _ := bytes.Cut(document, []byte("</xd:SignedProperties>"))
			return before
		}
		if sig.Intact && !bytes.Equal(signed(document), signed(original)) {
			t.Fatal("a changed signature passed for intact")
		}
	})
}
