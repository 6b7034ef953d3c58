package cli

import (
	"bytes"
	"crypto/x509"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/sign"
	"ledgerproof/verify/finding"
)

// signedFile is what check says of a report, seal or attestation, and its JSON.
// judgeSignature starts it, the caller adds what the file states, and printSigned ends it.
type signedFile struct {
	// Verdict gives the exit code. printSigned sets it.
	Verdict finding.Verdict `json:"verdict"`
	File    string          `json:"file"`
	// Kind is report, seal or attestation; or statement, if damage hides which.
	Kind   string      `json:"kind"`
	Format sign.Format `json:"format"`
	// Signed is what an intact file states.
	Signed    *signedClaim   `json:"signed,omitzero"`
	Integrity integrityFacts `json:"integrity"`
	Signer    *signerFacts   `json:"signer,omitzero"`
	Trust     trustFacts     `json:"trust"`
	Time      timeFacts      `json:"time"`
	// Redone is set if the file's work was repeated.
	Redone *redoneWork `json:"redone,omitzero"`
}

type signedClaim struct {
	// Verdict is the file's own word, such as "upheld", and Weight what that counts as.
	Verdict string          `json:"verdict"`
	Weight  finding.Verdict `json:"-"`
	// Lines are printed under the verdict, and Details stand for them in JSON.
	Lines   []string `json:"-"`
	Details any      `json:"details,omitzero"`
}

type redoneWork struct {
	Verdict finding.Verdict `json:"verdict"`
	Lines   []string        `json:"messages"`
	Details any             `json:"details,omitzero"`
}

type integrityFacts struct {
	Intact  bool   `json:"intact"`
	Problem string `json:"problem,omitempty"`
}

type signerFacts struct {
	Name        string    `json:"name"`
	Fingerprint string    `json:"fingerprint"`
	Issuer      string    `json:"issuer"`
	ValidFrom   time.Time `json:"validFrom"`
	ValidUntil  time.Time `json:"validUntil"`
}

type trustFacts struct {
	Trusted bool   `json:"trusted"`
	Reason  string `json:"reason"`
}

type timeFacts struct {
	// Claimed is the signer's own clock.
	Claimed   time.Time `json:"claimed,omitzero"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	// Trusted and Reason are about the timestamp's authority.
	trustFacts
}

func describeSigner(cert *x509.Certificate) *signerFacts {
	issuer := "self-signed"
	if !bytes.Equal(cert.RawIssuer, cert.RawSubject) {
		issuer = sign.Name(&x509.Certificate{Subject: cert.Issuer})
	}
	return &signerFacts{sign.Name(cert), sign.Fingerprint(cert), issuer, cert.NotBefore.UTC(), cert.NotAfter.UTC()}
}

// judgeSignature gives integrity, signer, trust and time. For an envelope, set
// sig.ClaimedTime from its statement first.
func judgeSignature(c *cli.Context, path, kind string, sig *sign.Signature) (*signedFile, error) {
	trust, err := trustOf(c)
	if err != nil {
		return nil, err
	}
	signer, authority := trust.Signer(sig, time.Now()), trust.Authority(sig)
	f := &signedFile{File: path, Kind: kind, Format: sign.DSSE, Integrity: integrityFacts{sig.Intact, sig.Problem},
		Trust: trustFacts{signer.Trusted, signer.Reason}, Time: timeFacts{trustFacts: trustFacts{authority.Trusted, authority.Reason}}}
	if sig.Intact {
		f.Signer, f.Time.Claimed = describeSigner(sig.Signer()), sig.ClaimedTime.UTC()
		if sig.Timestamp != nil {
			f.Time.Timestamp = sig.Timestamp.Time.UTC()
		}
	}
	return f, nil
}

// conclusion returns the worst of the signature, the signed verdict and the redone work, and why.
func (f *signedFile) conclusion(signatureOnly bool) (verdict finding.Verdict, reason string) {
	verdict, reason = finding.Verified, "the file is as a trusted signer signed it"
	lower := func(v finding.Verdict, why string) {
		if verdict.Worse(v) != verdict {
			verdict, reason = v, why
		}
	}
	if !f.Integrity.Intact {
		lower(finding.Failed, "the file is not as it was signed, so nothing in it can be relied on")
	} else if !f.Trust.Trusted {
		lower(finding.Inconclusive, "the signature is sound, but its signer is not trusted; get the certificate by another route, and give it with --trust")
	}
	if f.Redone != nil {
		lower(f.Redone.Verdict, "redoing the work did not confirm the "+f.Kind)
	}
	if f.Signed != nil && !signatureOnly {
		lower(f.Signed.Weight, "the signature is sound, and the signed verdict is "+f.Signed.Verdict)
	}
	return verdict, reason
}

// printSigned prints the signed verdict first, then the signature, and sets the exit code.
func (s *session) printSigned(c *cli.Context, f *signedFile) error {
	var reason string
	f.Verdict, reason = f.conclusion(c.Bool("signature-only"))
	if s.conclude(f.Verdict); c.Bool("json") {
		return s.printJSON(f)
	}
	if f.Signed == nil {
		s.heading(f.Verdict, "No signed verdict can be read from %s", f.File)
	} else {
		s.heading(f.Signed.Weight, "Signed verdict: %s  (%s %s)", strings.ToUpper(f.Signed.Verdict), f.Kind, f.File)
		for _, line := range f.Signed.Lines {
			s.paragraph("  ", line)
		}
	}
	s.line("")
	s.printSignature(f)
	if f.Redone != nil {
		label := "  Redone     "
		for _, line := range f.Redone.Lines {
			s.paragraph(label, line)
			label = strings.Repeat(" ", len(label))
		}
	}
	s.line("")
	s.heading(f.Verdict, "%s: %s.", strings.ToUpper(string(f.Verdict)), reason)
	return nil
}

func (s *session) printSignature(f *signedFile) {
	if !f.Integrity.Intact {
		s.paragraph("  Integrity  ", "not intact: "+f.Integrity.Problem)
		s.line("  Signer     not shown")
		s.line("  Trust      not judged")
		s.line("  Time       not shown")
		return
	}
	s.line("  Integrity  intact: unchanged since it was signed")
	s.line("  Signer     %s (issuer: %s)", f.Signer.Name, f.Signer.Issuer)
	s.line("             %s", f.Signer.Fingerprint)
	s.paragraph("  Trust      ", f.Trust.String())
	switch t := f.Time; {
	case !t.Timestamp.IsZero():
		s.paragraph("  Time       ", t.Timestamp.Format(time.RFC3339)+" by an RFC 3161 timestamp, whose authority is "+t.String())
		if !t.Trusted {
			s.paragraph("             ", "An authority is trusted only through --trust-tsa.")
		}
	case !t.Claimed.IsZero():
		s.paragraph("  Time       ", t.Claimed.Format(time.RFC3339)+" by the signer's own clock; there is no timestamp")
	default:
		s.line("  Time       not stated")
	}
}

func (t trustFacts) String() string {
	if t.Trusted {
		return "trusted: " + t.Reason
	}
	return "not trusted: " + t.Reason
}
