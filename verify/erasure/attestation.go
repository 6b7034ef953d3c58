// Package erasure reads erasure attestations, and lifts the findings that they account for.
package erasure

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Attestation is a signed erasure attestation that has been read.
type Attestation struct {
	// Attestation is empty unless Signature.Intact is set.
	statement.Attestation
	Signature   *statement.Signature
	Fingerprint string
	Checksum    formats.Checksum
	// Trusted is set by DecideTrust.
	Trusted bool

	version1 bool
}

// Read reads an attestation and checks its signature. An altered one
// is no error: its Signature says what is wrong.
func Read(path string) (a *Attestation, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	source, err := formats.OpenSource(path, formats.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	const limit = 2<<30 - 1
	data, err := io.ReadAll(io.LimitReader(source, limit))
	if err != nil {
		return nil, err
	}
	file, err := sign.CheckFile(data)
	if err != nil || file.Format != sign.DSSE {
		return nil, errors.New("this is not an attestation; `ledgerproof attest` makes one")
	}
	if a, err = Decode(file.Payload, file.Signature); err == nil {
		a.Checksum, err = source.Checksum()
	}
	return a, err
}

// Decode reads the payload of an envelope whose signature has been checked.
func Decode(payload []byte, signature *statement.Signature) (*Attestation, error) {
	a := &Attestation{Signature: signature}
	if !signature.Intact {
		return a, nil
	}
	signed, err := statement.Decode[statement.Attestation](statement.AttestationType, payload)
	if err != nil {
		return nil, fmt.Errorf("this is not an attestation that this release knows: %w", err)
	}
	a.Attestation, a.Fingerprint = signed.Predicate, statement.Fingerprint(payload)
	a.version1 = signed.PredicateType == statement.AttestationTypeV1
	signature.ClaimedTime, err = time.Parse(time.RFC3339, a.Time)
	if err != nil || a.Pins == nil || a.Verdict.Meaning() == "" ||
		len(a.Pins.Redacted)%a.pinSize() != 0 || len(a.Pins.Deleted)%seal.IDTagSize != 0 {
		return nil, errors.New("the attestation is malformed")
	}
	return a, nil
}

// DecideTrust trusts the attestation if it is signed with one of these very
// certificates. Their issuers count for nothing: an attestation excuses findings.
func (a *Attestation) DecideTrust(attesters ...*x509.Certificate) {
	a.Trusted = a.Signature.Intact && slices.ContainsFunc(attesters, a.Signature.Signer().Equal) &&
		sign.CheckPurpose(a.Signature.Signer()) == nil
}

// Signer returns the name in the signer's certificate.
func (a *Attestation) Signer() string {
	if !a.Signature.Intact {
		return ""
	}
	return sign.Name(a.Signature.Signer())
}

// Digest returns the SHA-256 of the input of a kind, or "".
func (a *Attestation) Digest(kind string) string {
	for _, input := range a.Inputs {
		if input.Kind == kind && input.SHA256 != "" {
			return input.SHA256
		}
	}
	return ""
}

// Reference is how a later attestation names this one, which must be intact.
func (a *Attestation) Reference() string { return seal.Reference(a.Pins.Salt, a.Fingerprint) }

// MadeAgainst reports whether the attestation names the seal.
func (a *Attestation) MadeAgainst(s *seal.Seal) bool {
	if a.version1 {
		return a.Seal == s.Fingerprint
	}
	return a.Seal == s.Reference()
}

// OutcomeVerdict returns the verdict that an outcome counts as.
func OutcomeVerdict(o statement.Outcome) finding.Verdict {
	return map[statement.Outcome]finding.Verdict{
		statement.Upheld:    finding.Verified,
		statement.Undecided: finding.Inconclusive,
		statement.Refuted:   finding.Failed,
	}[o]
}
