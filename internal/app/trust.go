package app

import (
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/seal"
)

// Trust says whom the user believes. The lists name files of certificates, and none stands in for another.
type Trust struct {
	// Signers are trusted for seals and reports, and so is whom they issue.
	Signers []string
	// Authorities are trusted for timestamps.
	Authorities []string
	// Attesters are trusted for erasures, each by the very certificate.
	Attesters []string
	// Own are identities that the user keeps. One that cannot be read is passed over.
	Own []Identity
	// Named is one that the user gave for this job, if its Key is set. It must be readable.
	Named Identity
}

// Load reads the certificates. It never makes an identity.
func (t Trust) Load() (trust sign.Trust, err error) {
	if trust.Roots, err = certificatesIn(t.Signers, ask.Signer); err != nil {
		return trust, err
	}
	if trust.Authorities, err = certificatesIn(t.Authorities, ask.Authority); err != nil {
		return trust, err
	}
	for _, own := range t.Own {
		if id, err := own.load(); err == nil {
			trust = withOwn(trust, id)
		}
	}
	if t.Named.Key == "" {
		return trust, nil
	}
	id, err := t.Named.load()
	if err != nil {
		return trust, err
	}
	return withOwn(trust, id), nil
}

// withOwn makes an identity the user's own. What the one before signed stays trusted.
func withOwn(trust sign.Trust, id sign.Identity) sign.Trust {
	if isForAnotherPurpose(id.Chain[0]) {
		return trust
	}
	if trust.Own != nil && !trust.Own.IsCA {
		trust.Roots = append(trust.Roots, trust.Own)
	}
	trust.Own = id.Chain[0]
	return trust
}

// AttesterCertificates reads Attesters.
func (t Trust) AttesterCertificates() ([]*x509.Certificate, error) {
	all, err := certificatesIn(t.Attesters, ask.Attester)
	// These are compared with the signer's certificate, so no chain is built that would show their purpose.
	return slices.DeleteFunc(all, isForAnotherPurpose), err
}

func certificatesIn(paths []string, option ask.Option) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for _, path := range paths {
		certificates, err := sign.LoadCertificates(path)
		if err != nil {
			return nil, unusable(option, string(option), err)
		}
		all = append(all, certificates...)
	}
	return all, nil
}

func isForAnotherPurpose(cert *x509.Certificate) bool { return sign.CheckPurpose(cert) != nil }

// openSeal reads a seal and decides whether it is trusted. The caller closes it.
func (t Trust) openSeal(path, expected string) (*seal.Seal, error) {
	trust, err := t.Load()
	if err != nil {
		return nil, err
	}
	opened, err := seal.Read(path)
	if err != nil {
		return nil, err
	}
	if err := opened.DecideTrust(trust, expected, time.Now()); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

// readAttestations trusts those that the user signed, or one of the Attesters.
func (t Trust) readAttestations(paths []string) ([]*erasure.Attestation, error) {
	trust, err := t.Load()
	if err != nil {
		return nil, err
	}
	attesters, err := t.AttesterCertificates()
	if err != nil {
		return nil, err
	}
	attesters = append(attesters, trust.Own)
	var all []*erasure.Attestation
	for _, path := range paths {
		attestation, err := erasure.Read(path)
		if err != nil {
			return nil, unusable(ask.Attestation, "the attestation", err)
		}
		attestation.DecideTrust(attesters...)
		all = append(all, attestation)
	}
	return all, nil
}
