package app

import (
	"bytes"
	"crypto/x509"
	"time"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
	"ledgerproof/verify/finding"
)

// SignedFile is what Check says of a report, seal or attestation.
// Trust.CheckSignature starts it, the check of each kind adds what the file states, and Conclude ends it.
type SignedFile struct {
	// Verdict is the worst of the signature, the signed verdict and the redone work.
	Verdict finding.Verdict `json:"verdict"`
	// Reason is why, and Helps is what could change that, if anything.
	Reason string     `json:"-"`
	Helps  ask.Option `json:"-"`
	File   string     `json:"file"`
	// Kind is report, seal or attestation; or statement, if damage hides which.
	Kind   string      `json:"kind"`
	Format sign.Format `json:"format"`
	// Signed is what an intact file states.
	Signed    *SignedClaim   `json:"signed,omitzero"`
	Integrity IntegrityFacts `json:"integrity"`
	Signer    *SignerFacts   `json:"signer,omitzero"`
	Trust     TrustFacts     `json:"trust"`
	Time      TimeFacts      `json:"time"`
	// Redone is set if the file's work was repeated.
	Redone *RedoneWork `json:"redone,omitzero"`
}

// SignedClaim is what a signed file states.
type SignedClaim struct {
	// Verdict is the file's own word, such as "upheld", and Weight what that counts as.
	Verdict string          `json:"verdict"`
	Weight  finding.Verdict `json:"-"`
	// Lines are shown under the verdict, and Details stand for them in JSON.
	Lines   []string `json:"-"`
	Details any      `json:"details,omitzero"`
}

// RedoneWork is the outcome of repeating a signed file's work.
type RedoneWork struct {
	Verdict finding.Verdict `json:"verdict"`
	Lines   []string        `json:"messages"`
	Details any             `json:"details,omitzero"`
}

// IntegrityFacts say whether a file is as it was signed.
type IntegrityFacts struct {
	Intact  bool   `json:"intact"`
	Problem string `json:"problem,omitempty"`
}

// SignerFacts describe a certificate.
type SignerFacts struct {
	Name        string    `json:"name"`
	Fingerprint string    `json:"fingerprint"`
	Issuer      string    `json:"issuer"`
	ValidFrom   time.Time `json:"validFrom"`
	ValidUntil  time.Time `json:"validUntil"`
}

// TrustFacts say whether a signer is believed, and why.
type TrustFacts struct {
	Trusted bool   `json:"trusted"`
	Reason  string `json:"reason"`
}

// TimeFacts say when a file was signed.
type TimeFacts struct {
	// Claimed is the signer's own clock.
	Claimed   time.Time `json:"claimed,omitzero"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	// TrustFacts are about the timestamp's authority.
	TrustFacts
}

func describeSigner(cert *x509.Certificate) *SignerFacts {
	issuer := "self-signed"
	if !bytes.Equal(cert.RawIssuer, cert.RawSubject) {
		issuer = sign.Name(&x509.Certificate{Subject: cert.Issuer})
	}
	return &SignerFacts{
		Name:        sign.Name(cert),
		Fingerprint: sign.Fingerprint(cert),
		Issuer:      issuer,
		ValidFrom:   cert.NotBefore.UTC(),
		ValidUntil:  cert.NotAfter.UTC(),
	}
}

// CheckSignature gives integrity, signer, trust and time. For an envelope, set
// sig.ClaimedTime from its statement first.
func (t Trust) CheckSignature(path, kind string, sig *sign.Signature) (*SignedFile, error) {
	trust, err := t.Load()
	if err != nil {
		return nil, err
	}
	signer := trust.Signer(sig, time.Now())
	authority := trust.Authority(sig)
	f := &SignedFile{
		File:      path,
		Kind:      kind,
		Format:    sign.DSSE,
		Integrity: IntegrityFacts{Intact: sig.Intact, Problem: sig.Problem},
		Trust:     TrustFacts{Trusted: signer.Trusted, Reason: signer.Reason},
		Time:      TimeFacts{TrustFacts: TrustFacts{Trusted: authority.Trusted, Reason: authority.Reason}},
	}
	if !sig.Intact {
		return f, nil
	}
	f.Signer = describeSigner(sig.Signer())
	f.Time.Claimed = sig.ClaimedTime.UTC()
	if sig.Timestamp != nil {
		f.Time.Timestamp = sig.Timestamp.Time.UTC()
	}
	return f, nil
}

// Conclude sets Verdict, Reason and Helps. With signatureOnly, the signed verdict does not count.
func (f *SignedFile) Conclude(signatureOnly bool) {
	f.Verdict = finding.Verified
	f.Reason = "the file is as a trusted signer signed it"
	if !f.Integrity.Intact {
		f.lower(finding.Failed, "the file is not as it was signed, so nothing in it can be relied on")
	} else if !f.Trust.Trusted {
		f.lower(finding.Inconclusive,
			"the signature is sound, but its signer is not trusted; get the certificate by another route, and give it")
		f.Helps = ask.Signer
	}
	if f.Redone != nil {
		f.lower(f.Redone.Verdict, "redoing the work did not confirm the "+f.Kind)
	}
	if f.Signed != nil && !signatureOnly {
		f.lower(f.Signed.Weight, "the signature is sound, and the signed verdict is "+f.Signed.Verdict)
	}
}

func (f *SignedFile) lower(v finding.Verdict, reason string) {
	if f.Verdict.Worse(v) != f.Verdict {
		f.Verdict = v
		f.Reason = reason
		f.Helps = ""
	}
}
