package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/anonymize"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/statement"
)

// recheckFlags are those that check has for an attestation.
func recheckFlags() []cli.Flag {
	return []cli.Flag{subjectsFlag(), fileFlag("before", "repeat an attestation's comparison with the earlier export in `FILE`")}
}

func (s *session) checkAttestation(c *cli.Context, path string, file *sign.File) error {
	return withSubjects(func(c *cli.Context, options anonymize.Options) error {
		a, err := erasure.Decode(file.Payload, file.Signature)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		signed, err := judgeSignature(c, options.Subjects.Hide(path, "the file"), "attestation", file.Signature)
		if err != nil {
			return err
		}
		attesters, err := certificatesIn(c, "trust-attester")
		if err != nil {
			return err
		}
		if a.DecideTrust(attesters...); a.Trusted {
			signed.Trust = trustFacts{true, "its certificate was given with --trust-attester"}
		}
		signed.Signed = claimOfAttestation(a, !c.IsSet("ledger"))
		if signed.Redone, err = recheck(c, a, options); err != nil {
			return err
		}
		return s.printSigned(c, signed)
	})(c)
}

func claimOfAttestation(a *erasure.Attestation, onTrust bool) *signedClaim {
	lines := []string{a.Verdict.Meaning()}
	for _, fact := range erasureFacts(&a.Attestation) {
		lines = append(lines, strings.TrimPrefix(fact[0]+": "+fact[1], ": "))
	}
	lines = append(lines, "Not searched: "+strings.Join(a.Search.NotSearched, "; ")+".")
	for _, tally := range a.Tallies {
		lines = append(lines, fmt.Sprintf("Found %s: %s.", words.Plural(tally.Total, string(tally.Severity)), tally.Code.Explain().Title))
	}
	details := struct {
		Attestation statement.Attestation `json:",inline"`
		Fingerprint string                `json:"fingerprint"`
		// Basis is set unless the work was redone.
		Basis []anonymize.RecheckedClaim `json:"basis,omitempty"`
	}{Attestation: a.Attestation, Fingerprint: a.Fingerprint}
	if details.Attestation.Pins = nil; onTrust {
		details.Basis = anonymize.OnTrust(a)
	}
	lines = append(append(lines, claimLines(details.Basis)...), "Fingerprint "+a.Fingerprint)
	return &signedClaim{Verdict: string(a.Verdict), Weight: erasure.OutcomeVerdict(a.Verdict), Lines: lines, Details: details}
}

func claimLines(claims []anonymize.RecheckedClaim) (lines []string) {
	for _, claim := range claims {
		line := fmt.Sprintf("%s Signed: %s; %s", claim.Text, claim.Result, claim.Basis)
		if claim.Now != "" {
			line += ": " + string(claim.Now)
		}
		lines = append(lines, line+".")
	}
	return lines
}

func recheck(c *cli.Context, a *erasure.Attestation, options anonymize.Options) (*redoneWork, error) {
	ledgers := c.StringSlice("ledger")
	switch {
	case len(ledgers) == 0 && (c.IsSet("subjects-file") || c.IsSet("before") || c.IsSet("seal")):
		return nil, errors.New("to repeat the attestation's work, give the erased export with --ledger")
	case len(ledgers) == 0:
		return nil, nil
	case len(ledgers) > 1:
		return nil, errors.New("an attestation is about one export; give --ledger once")
	}
	defer showProgress(&options.Verify)()
	r, err := anonymize.Recheck(a, c.String("before"), ledgers[0], options)
	if err != nil {
		return nil, err
	}
	lines := append(claimLines(r.Claims), r.Notes...)
	const shown = 10
	for i := range r.Findings[:min(len(r.Findings), shown)] {
		f := &r.Findings[i]
		lines = append(lines, fmt.Sprintf("%s (%s): %s%s", f.Code, f.Severity, where(f), f.Message))
	}
	if len(r.Findings) > shown {
		lines = append(lines, fmt.Sprintf("--json lists %d more findings.", len(r.Findings)-shown))
	}
	return &redoneWork{r.Verdict, lines, r}, nil
}
