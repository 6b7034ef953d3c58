package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
)

func (s *session) checkSeal(c *cli.Context, path string) error {
	seal, err := openSeal(c, path)
	if err != nil {
		return err
	}
	signed, err := judgeSignature(c, path, "seal", seal.Signature)
	if err != nil {
		return err
	}
	if !seal.Signature.Intact {
		return s.printSigned(c, signed)
	}
	signed.Trust, signed.Signed = trustFacts{seal.Trusted, seal.Reason}, claimOfSeal(seal)
	if seal.Unexpected() {
		signed.Redone = &redoneWork{Verdict: finding.Failed, Lines: []string{"contradicted: " + seal.Reason}}
	} else if c.IsSet("ledger") {
		if signed.Redone, err = redoSeal(c, seal); err != nil {
			return err
		}
	}
	return s.printSigned(c, signed)
}

func claimOfSeal(seal *seal.Seal) *signedClaim {
	lines := []string{fmt.Sprintf("Seal of %s by the writer %s.", words.Plural(seal.Records, "record"), seal.Writer)}
	for _, subject := range seal.Subject {
		lines = append(lines, fmt.Sprintf("Sealed %s, SHA-256 %s", subject.Name, subject.Digest["sha256"]))
	}
	for _, doubt := range seal.Doubts {
		lines = append(lines, fmt.Sprintf("It had %s: %s.", words.Plural(doubt.Total, "doubt"), doubt.Code.Explain().Title))
	}
	return &signedClaim{Verdict: string(seal.Verdict), Weight: seal.Verdict, Lines: append(lines, "Fingerprint "+seal.Fingerprint),
		Details: map[string]any{"fingerprint": seal.Fingerprint, "writer": seal.Writer, "records": seal.Records, "head": seal.Head,
			"subject": seal.Subject, "doubts": seal.Doubts}}
}

func redoSeal(c *cli.Context, seal *seal.Seal) (*redoneWork, error) {
	options, err := verifyOptions(c)
	if err != nil {
		return nil, err
	}
	// Trust is judged, and shown, apart from the comparison.
	options.Seal, seal.Trusted = seal, true
	options.Rotated = len(c.StringSlice("ledger")) > 1
	defer showProgress(&options)()
	result, err := verify.Files(options, c.StringSlice("ledger")...)
	if err != nil {
		return nil, err
	}
	use := result.Ledgers[0].Seal
	lines := []string{fmt.Sprintf("against this seal the ledger is %s: %d unchanged, %d changed, %d missing, %d not yet sealed",
		result.Verdict, use.Unchanged, use.Changed, use.Missing, use.Unsealed)}
	for _, tally := range result.Tallies {
		lines = append(lines, fmt.Sprintf("%s: %s", words.Plural(tally.Total, string(tally.Severity)), tally.Code.Explain().Title))
	}
	return &redoneWork{result.Verdict, lines, result}, nil
}
