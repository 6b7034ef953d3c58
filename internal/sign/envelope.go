package sign

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// PayloadType is the DSSE type of an in-toto statement.
const PayloadType = "application/vnd.in-toto+json"

// Envelope is a DSSE envelope. A struct that embeds it also inherits its
// UnmarshalJSON, and so has to read its own members separately.
type Envelope struct {
	PayloadType string              `json:"payloadType"`
	Payload     []byte              `json:"payload"`
	Signatures  []EnvelopeSignature `json:"signatures"`
}

// EnvelopeSignature is a DSSE signature with what it takes to check it offline.
type EnvelopeSignature struct {
	KeyID        string   `json:"keyid"` // an unsigned hint: we write the signer's Fingerprint
	Sig          []byte   `json:"sig"`
	Certificates [][]byte `json:"certificates"`        // DER, leaf first
	Timestamp    []byte   `json:"timestamp,omitempty"` // RFC 3161 token over Sig
}

// SignStatement signs an in-toto statement. The envelope shares payload's
// memory. It reads no clock: call Validate first to refuse an unfit identity.
func (id Identity) SignStatement(payload []byte) (*Envelope, error) {
	if err := id.validateKey(); err != nil {
		return nil, err
	}
	if len(payload) == 0 {
		return nil, errors.New("there is no statement to sign")
	}
	envelope := &Envelope{PayloadType: PayloadType, Payload: payload}
	value, err := id.signDigest(envelope.digest())
	if err != nil {
		return nil, err
	}
	token, err := id.stamp(value)
	if err != nil {
		return nil, err
	}
	envelope.Signatures = []EnvelopeSignature{{
		KeyID:        Fingerprint(id.Chain[0]),
		Sig:          value,
		Certificates: rawChain(id.Chain),
		Timestamp:    token,
	}}
	return envelope, nil
}

// digest hashes DSSE's pre-authentication encoding without building it.
func (e *Envelope) digest() []byte {
	return digestOf(fmt.Appendf(nil, "DSSEv1 %d %s %d ", len(e.PayloadType), e.PayloadType, len(e.Payload)), e.Payload)
}

// Check checks the envelope's signature. The error is for a value that has
// nothing of an envelope, such as one read from some other JSON document.
func (e *Envelope) Check() (*Signature, error) {
	if e == nil || e.PayloadType == "" && len(e.Payload) == 0 {
		return nil, errors.New("not a signed statement: it has no payload and no payloadType")
	}
	sig := new(Signature)
	return sig.conclude(e.check(sig)), nil
}

func (e *Envelope) check(sig *Signature) (err error) {
	if len(e.Signatures) == 0 {
		return errors.New("the statement is not signed")
	}
	if len(e.Signatures) > 1 {
		return fmt.Errorf("the statement has %d signatures, and ledgerproof writes one", len(e.Signatures))
	}
	entry := e.Signatures[0]
	if sig.Chain, err = parseChain(entry.Certificates); err != nil {
		return err
	}
	// In DSSE the keyid is an optional hint. One in our own form is all that shows damage to the certificate.
	if own := Fingerprint(sig.Signer()); len(entry.KeyID) == len(own) && entry.KeyID != own {
		return errors.New("the keyid is not the fingerprint of the signer's certificate")
	}
	if e.PayloadType != PayloadType {
		return errors.New("the payloadType is not " + PayloadType)
	}
	if err := verifyDigest(sig.Signer(), e.digest(), entry.Sig); err != nil {
		return err
	}
	return sig.checkTimestamp(entry.Timestamp, entry.Sig)
}

// UnmarshalJSON ignores unknown top-level members. It refuses what two readers
// could take differently: repeated members, known names in another case, and
// base64 in any but its one standard form. Called directly, it saves the two
// passes that encoding/json makes first.
func (e *Envelope) UnmarshalJSON(data []byte) error {
	var read Envelope
	in := jsontext.NewDecoder(bytes.NewBuffer(data))
	err := readObject(in, func(name string) (err error) {
		switch name {
		case "payloadType":
			read.PayloadType, err = readString(in)
		case "payload":
			read.Payload, err = readBase64(in)
		case "signatures":
			read.Signatures, err = readArray(in, readEnvelopeSignature)
		default:
			if strings.EqualFold(name, "payloadType") || strings.EqualFold(name, "payload") ||
				strings.EqualFold(name, "signatures") {
				return fmt.Errorf("the member %q is in the wrong case", name)
			}
			err = in.SkipValue()
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("not a well-formed envelope: %w", err)
	}
	if _, err := in.ReadToken(); err != io.EOF {
		return errors.New("not a well-formed envelope: text follows it")
	}
	*e = read
	return nil
}

func readEnvelopeSignature(in *jsontext.Decoder) (entry EnvelopeSignature, err error) {
	err = readObject(in, func(name string) (err error) {
		switch name {
		case "keyid":
			if in.PeekKind() == 'n' {
				return in.SkipValue()
			}
			entry.KeyID, err = readString(in)
		case "sig":
			entry.Sig, err = readBase64(in)
		case "certificates":
			entry.Certificates, err = readArray(in, readBase64)
		case "timestamp":
			entry.Timestamp, err = readBase64(in)
		default:
			err = errors.New("a signature has an unknown member")
		}
		return err
	})
	return entry, err
}

func readObject(in *jsontext.Decoder, readMember func(name string) error) error {
	if _, err := expect(in, '{'); err != nil {
		return err
	}
	for in.PeekKind() != '}' {
		name, err := readString(in)
		if err != nil {
			return err
		}
		if err := readMember(name); err != nil {
			return err
		}
	}
	_, err := in.ReadToken()
	return err
}

func readArray[T any](in *jsontext.Decoder, readItem func(*jsontext.Decoder) (T, error)) ([]T, error) {
	if _, err := expect(in, '['); err != nil {
		return nil, err
	}
	items := []T{}
	for in.PeekKind() != ']' {
		if len(items) == maxChainLen {
			return nil, fmt.Errorf("a list has more than %d entries", maxChainLen)
		}
		item, err := readItem(in)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := in.ReadToken()
	return items, err
}

func readString(in *jsontext.Decoder) (string, error) {
	token, err := expect(in, '"')
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

func expect(in *jsontext.Decoder, kind jsontext.Kind) (jsontext.Token, error) {
	token, err := in.ReadToken()
	if err == nil && token.Kind() != kind {
		err = fmt.Errorf("found %v where %v belongs, before byte %d", token.Kind(), kind, in.InputOffset())
	}
	return token, err
}

// readBase64 decodes the string as it is written, so that an escaped line
// break, which encoding/base64 would skip, is refused.
func readBase64(in *jsontext.Decoder) ([]byte, error) {
	value, err := in.ReadValue()
	if err != nil {
		return nil, err
	}
	if value.Kind() == '"' {
		if data, err := base64.StdEncoding.Strict().AppendDecode([]byte{}, value[1:len(value)-1]); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s is not canonical base64", in.StackPointer())
}
