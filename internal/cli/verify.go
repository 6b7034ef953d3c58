package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
)

func verifyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check a ledger",
		ArgsUsage: "LEDGER...",
		Description: "A ledger is JSON, JSON Lines, CSV, a SQLite database or a dump; - is standard input.\n" +
			"Each file, or each file in a folder, is a ledger of its own.\n" + exitCodesHelp,
		Flags:  append(checkFlags(), jsonFlag()),
		Action: s.verify,
	}
}

func (s *session) verify(c *cli.Context) error {
	request, err := verifyRequest(c)
	if err != nil {
		return err
	}
	result, err := app.Verify(c.Context, request)
	if err != nil {
		return err
	}
	s.conclude(result.Verdict)
	return s.printResult(c, result)
}

// verifyRequest reads the command's ledgers and checkFlags.
func verifyRequest(c *cli.Context) (app.VerifyRequest, error) {
	if c.NArg() == 0 {
		return app.VerifyRequest{}, errors.New("name a ledger file, or - for standard input")
	}
	checking, err := checkingOf(c)
	return app.VerifyRequest{Ledgers: c.Args().Slice(), Checking: checking}, err
}
