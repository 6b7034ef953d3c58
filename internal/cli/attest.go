package cli

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/anonymize"
	"ledgerproof/internal/app"
)

const outcomeCodesHelp = "Exit code: 0 upheld, 1 refuted, 3 inconclusive or not in this ledger, " +
	"2 the test could not run."

func attestCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "attest",
		Usage:     "test an erasure, and sign the outcome",
		ArgsUsage: "--before LEDGER --after LEDGER --subjects-file FILE --out FILE",
		Description: "It searches the later export for the person, " +
			"and compares it with the earlier one or with a --seal.\n" +
			"--seal, --attestation and expectations are about the earlier export; " +
			"--events and --anchors are searched too.\n" + outcomeCodesHelp,
		Flags: slices.Concat([]cli.Flag{
			fileFlag("before", "the export from before the erasure, in `FILE`"),
			fileFlag("after", "the export from after it, in `FILE`"),
			switchFlag("request-template", "print a form for --request, and do nothing else"),
		}, outputFlags("write the attestation to `FILE`"), erasureFlags()),
		Action: s.attest,
	}
}

func (s *session) attest(c *cli.Context) (err error) {
	if c.NArg() > 0 {
		return errors.New("attest takes its two exports with --before and --after")
	}
	if c.Bool("request-template") {
		return s.printOrSave(c, []byte(anonymize.RequestTemplate))
	}
	request := app.AttestRequest{Before: c.String("before")}
	if request.After, err = required(c, "after"); err != nil {
		return err
	}
	if _, err := required(c, "out"); err != nil {
		return err
	}
	if request.Erasing, err = s.erasingOf(c); err != nil {
		return err
	}
	result, err := app.Attest(c.Context, request)
	if err != nil {
		return err
	}
	return s.printErasure(c, result)
}
