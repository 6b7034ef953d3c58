package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ledgerproof/verify"
)

func verifyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check a ledger",
		ArgsUsage: "LEDGER...",
		Description: "A ledger is JSON, JSON Lines, CSV, a SQLite database or a dump; - is standard input.\n" +
			"Each file, or each file in a folder, is a ledger of its own.\n" + exitCodesHelp,
		Flags: append(checkFlags(), jsonFlag()),
		Action: func(c *cli.Context) error {
			options, err := verifyOptions(c)
			if err != nil {
				return err
			}
			result, err := s.verifyFiles(c, options)
			if err != nil {
				return err
			}
			return s.printResult(c, result)
		},
	}
}

// verifyFiles checks the command's files and makes their verdict that of the run.
func (s *session) verifyFiles(c *cli.Context, options verify.Options) (*verify.Result, error) {
	if c.NArg() == 0 {
		return nil, errors.New("name a ledger file, or - for standard input")
	}
	defer showProgress(&options)()
	result, err := verify.Files(options, c.Args().Slice()...)
	if err == nil {
		s.conclude(result.Verdict)
	}
	return result, err
}
