package cli

import (
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
)

// printSigned prints the signed verdict first, then the signature, and sets the exit code.
func (s *session) printSigned(c *cli.Context, f *app.SignedFile) error {
	f.Conclude(c.Bool("signature-only"))
	s.conclude(f.Verdict)
	if c.Bool("json") {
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
	reason := f.Reason
	if f.Helps != "" {
		reason += " with " + flagFor[f.Helps]
	}
	s.heading(f.Verdict, "%s: %s.", strings.ToUpper(string(f.Verdict)), reason)
	return nil
}

func (s *session) printSignature(f *app.SignedFile) {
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
	s.paragraph("  Trust      ", describeTrust(f.Trust))
	t := f.Time
	switch {
	case !t.Timestamp.IsZero():
		s.paragraph("  Time       ", t.Timestamp.Format(time.RFC3339)+
			" by an RFC 3161 timestamp, whose authority is "+describeTrust(t.TrustFacts))
		if !t.Trusted {
			s.paragraph("             ", "An authority is trusted only through --trust-tsa.")
		}
	case !t.Claimed.IsZero():
		s.paragraph("  Time       ", t.Claimed.Format(time.RFC3339)+" by the signer's own clock; there is no timestamp")
	default:
		s.line("  Time       not stated")
	}
}

func describeTrust(t app.TrustFacts) string {
	if t.Trusted {
		return "trusted: " + t.Reason
	}
	return "not trusted: " + t.Reason
}
