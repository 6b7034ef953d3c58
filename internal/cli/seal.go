package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
)

func sealCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "seal",
		Usage:     "fix every field of every record as it is today",
		ArgsUsage: "LEDGER --out FILE",
		Description: "A seal holds salted digests and no ledger text. " +
			"Check a later export with `verify --seal FILE`.\n" +
			"Exit code: 0 the seal was written, doubts or not; 1 the ledger has failed; 2 the check could not run.",
		Flags: slices.Concat(outputFlags("write the seal to `FILE`; for an engagement's ledgers, a folder"),
			checkFlags(), signFlags(), []cli.Flag{engagementFlag(), jsonFlag()}),
		Action: s.seal,
	}
}

func (s *session) seal(c *cli.Context) (err error) {
	request := app.SealRequest{Signer: s.signerOf(c), Program: version()}
	if request.Output, err = requiredOutput(c); err != nil {
		return err
	}
	if request.VerifyRequest, err = verifyRequest(c); err != nil {
		return err
	}
	sealed, err := app.Seal(c.Context, request)
	if err != nil {
		return err
	}
	result := sealed.Result
	// Otherwise the exit code says that the seals were written, doubts or not.
	if result.Verdict == finding.Failed {
		s.conclude(finding.Failed)
	}
	if len(sealed.Seals) == 0 && result.Verdict == finding.Failed {
		s.warn("ledgerproof: no seal was written: %v", seal.ErrFailedLedger)
		return s.printResult(c, result)
	}
	for _, l := range result.Ledgers {
		if !slices.ContainsFunc(sealed.Seals, func(written app.WrittenSeal) bool { return written.Summary == l }) {
			s.conclude(result.Verdict.Worse(finding.Inconclusive))
			s.warn("ledgerproof: %s has no seal: it has failed, could not be read or is not listed; run verify", l.Name)
		}
	}
	if c.Bool("json") {
		return s.printJSON(sealed)
	}
	for _, written := range sealed.Seals {
		l := written.Summary
		s.heading(finding.Verified, "SEALED  %s of %s", words.Plural(l.Records, "record"), l.Name)
		s.line("  Seal         %s", written.Path)
		s.line("  Signer       %s", sealed.Signer)
		s.line("  Fingerprint  %s", written.Fingerprint)
		s.line("  Verdict      %s", l.Verdict)
		s.printFindings(l.Tallies, findingsOf(result, l.Name))
		s.line("")
	}
	s.paragraph("", "Keep the fingerprint where the ledger's operator cannot change it. "+
		"The seal shows nothing about changes before today.")
	return nil
}

// sealFlags compare a ledger with a seal.
func sealFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("seal", "compare each record with the seal in `FILE`"),
		fileFlag("continues", "the ledger holds only the records after those of the seal in `FILE`"),
		textFlag("pruned-before", "with --seal, allow the oldest records to be gone if they are from before `DATE`"),
		textFlag("expect-seal", "trust the seal if it has this `FINGERPRINT`, and fail if not"),
		trustFlag(),
		filesFlag("trust-tsa", "trust timestamp authorities whose certificate or root is in `FILE`"),
	}
}
