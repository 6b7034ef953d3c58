package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/anonymize"
	"ledgerproof/internal/app"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

func anonymizeCommand(s *session) *cli.Command {
	own := []cli.Flag{
		fileFlag("requests", "erase all the cases in `FILE` (CSV, XLSX or YAML), with an attestation for each"),
		&cli.StringSliceFlag{Name: "run", Usage: "erase all text of the run `ID`; may be repeated", KeepSpace: true},
		switchFlag("keep-hashes", "leave the hashes as they are, though they can confirm a guess at the text"),
		switchFlag("dry-run", "show each match and what would go, and write nothing"),
		keysFlag("whole", "erase all of the object or row that has the match `KEY` of a dry run"),
		textFlag("attestation-out", "write the attestation to `FILE` (default: COPY.attestation.json)"),
		textFlag("seal-out", "write the copy's seal to `FILE` (default: COPY.seal)"),
	}
	out := outputFlags("write the erased copy to `FILE`, compressed if that ends in .gz; with --requests also a folder")
	return &cli.Command{
		Name:      "anonymize",
		Usage:     "erase a person or a run in a copy, and attest that",
		ArgsUsage: "LEDGER --out COPY, or LEDGER... --requests FILE --out DIR",
		Description: "It replaces erasable text by " + field.Redacted + ", recomputes the chain, " +
			"tests its own work as attest does, and seals the copy.\n" +
			"The ledger itself is not changed. A failed ledger is refused with 1.\n" + outcomeCodesHelp,
		Flags:  slices.Concat(out, own, erasureFlags()),
		Action: s.anonymize,
	}
}

func (s *session) anonymize(c *cli.Context) error {
	erasing, err := s.erasingOf(c)
	if err != nil {
		return err
	}
	copying := app.Copying{
		Erasing:    erasing,
		Whole:      c.StringSlice("whole"),
		KeepHashes: c.Bool("keep-hashes"),
		DryRun:     c.Bool("dry-run"),
	}
	if c.IsSet("requests") {
		err = s.anonymizeCases(c, copying)
	} else {
		err = s.anonymizeOne(c, copying)
	}
	if errors.Is(err, anonymize.ErrFailedLedger) {
		s.warn("ledgerproof: nothing was written: %v", err)
		s.conclude(finding.Failed)
		return nil
	}
	return err
}

func (s *session) anonymizeOne(c *cli.Context, copying app.Copying) error {
	source, err := oneOperand(c, "ledger")
	if err != nil {
		return err
	}
	result, err := app.Anonymize(c.Context, app.AnonymizeRequest{
		Copying:         copying,
		Ledger:          source,
		Runs:            c.StringSlice("run"),
		AttestationPath: c.String("attestation-out"),
		SealPath:        c.String("seal-out"),
	})
	if err != nil {
		return err
	}
	return s.printErasure(c, result)
}

func (s *session) anonymizeCases(c *cli.Context, copying app.Copying) error {
	for _, flag := range []string{"subjects-file", "run", "attestation-out", "seal-out"} {
		if c.IsSet(flag) {
			return fmt.Errorf("--requests says whom to erase and names the files, which leaves no use for --%s", flag)
		}
	}
	request := app.CasesRequest{Copying: copying, CasesFile: c.String("requests"), Ledgers: c.Args().Slice()}
	result, err := app.AnonymizeCases(c.Context, request)
	if err != nil {
		return err
	}
	return s.printCases(c, result)
}
