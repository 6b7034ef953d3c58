package cli

import (
	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
)

func verifyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check a ledger",
		ArgsUsage: "LEDGER...",
		Description: "A ledger is JSON, JSON Lines, CSV, XLSX, a SQLite database or a dump; - is standard input.\n" +
			"A folder, a ZIP or a tar file stands for the files in it. Files whose links join are one chain.\n" +
			exitCodesHelp,
		Flags:  append(checkFlags(), engagementFlag(), jsonFlag()),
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
	checking, err := checkingOf(c)
	return app.VerifyRequest{Ledgers: c.Args().Slice(), Engagement: c.String("engagement"), Checking: checking}, err
}
