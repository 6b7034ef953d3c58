package sign_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func signedEnvelope(t testing.TB, id sign.Identity) *sign.Envelope {
	envelope, err := id.SignStatement(statement)
	must(t, err)
	return envelope
}

func marshal(t testing.TB, envelope *sign.Envelope) []byte {
	data, err := json.Marshal(envelope)
	must(t, err)
	return data
}

func checkEnvelopeJSON(data []byte) (*sign.Signature, error) {
	var envelope sign.Envelope
	if err := envelope.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	return envelope.Check()
}

func TestEnvelopeJSON(t *testing.T) {
	data := marshal(t, signedEnvelope(t, signtest.Identity(t, "Test signer")))
	var extended sign.Envelope
	must(t, json.Unmarshal(replace(t, data, "]}]}", `]}], "records": [{"payload": 1}]}`+"\n"), &extended))
	sig, err := extended.Check()
	wantIntact(t, sig, err)
	if !bytes.Equal(extended.Payload, statement) {
		t.Errorf("got payload %q", extended.Payload)
	}
	for name, c := range map[string]struct{ old, with, says string }{
		"repeated member":       {`{`, `{"payload":"e30=",`, "duplicate"},
		"repeated by escape":    {`{`, `{"p\u0061yload":"e30=",`, "duplicate"},
		"repeated unknown":      {`{`, `{"a":1,"a":2,`, "duplicate"},
		"repeated in signature": {`"sig":`, `"sig":"","sig":`, "duplicate"},
		"other case":            {`{`, `{"Payload":"e30=",`, "wrong case"},
		"unknown in signature":  {`"sig":`, `"x":"","sig":`, "unknown member"},
		"spare bits":            {`fQ==`, `fR==`, "/payload is not canonical base64"},
		"no padding":            {`fQ==`, `fQ`, "canonical base64"},
		"line break":            {`fQ==`, `\nfQ==`, "canonical base64"},
		"not a string":          {`"payload":`, `"payload":null,"x":`, "canonical base64"},
		"not a list":            {`"signatures":`, `"signatures":{},"x":`, "belongs"},
		"text after":            {"]}]}", "]}]}{}", "text follows"},
		"cut off":               {"]}]}", "]}", "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := checkEnvelopeJSON(replace(t, data, c.old, c.with))
			wantError(t, err, c.says)
		})
	}
	_, err = checkEnvelopeJSON(statement)
	wantError(t, err, "not a signed statement")
}

func TestKeyIDIsOptional(t *testing.T) {
	envelope := signedEnvelope(t, signtest.Identity(t, "Test signer"))
	written := `"keyid":"` + envelope.Signatures[0].KeyID + `",`
	for _, keyID := range []string{``, `"keyid":"",`, `"keyid":null,`, `"keyid":"another tool's hint",`} {
		file, err := sign.CheckFile(replace(t, marshal(t, envelope), written, keyID))
		must(t, err)
		wantIntact(t, file.Signature, nil)
	}
}

func TestDamagedEnvelope(t *testing.T) {
	s := newSigner(t, sign.P256, true)
	other := signedEnvelope(t, newSigner(t, sign.P256, true).Identity).Signatures[0]
	for says, damage := range map[string]func(*sign.Envelope){
		"not signed":        func(e *sign.Envelope) { e.Signatures = nil },
		"2 signatures":      func(e *sign.Envelope) { e.Signatures = append(e.Signatures, other) },
		"does not match":    func(e *sign.Envelope) { e.Payload = []byte(`{}`) },
		"payloadType":       func(e *sign.Envelope) { e.PayloadType = "text/plain" },
		"keyid":             func(e *sign.Envelope) { e.Signatures[0].KeyID = other.KeyID },
		"no certificate":    func(e *sign.Envelope) { e.Signatures[0].Certificates = nil },
		"not issued by":     func(e *sign.Envelope) { e.Signatures[0].Certificates[1] = other.Certificates[1] },
		"another signature": func(e *sign.Envelope) { e.Signatures[0].Timestamp = other.Timestamp },
		"token is damaged":  func(e *sign.Envelope) { e.Signatures[0].Timestamp = []byte{} },
	} {
		t.Run(says, func(t *testing.T) {
			envelope := signedEnvelope(t, s.Identity)
			damage(envelope)
			sig, err := envelope.Check()
			wantBroken(t, sig, err, says)
		})
	}
}

func TestEveryChangedByteOfAnEnvelopeIsRefused(t *testing.T) {
	data := marshal(t, signedEnvelope(t, signtest.Identity(t, "Test signer")))
	for i := range data {
		data[i] ^= 1
		if sig, err := checkEnvelopeJSON(data); err == nil && sig.Intact {
			t.Errorf("a change to byte %d went unnoticed", i)
		}
		data[i] ^= 1
	}
}
