package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
)

// recordedFlags are those of checkFlags that a signed file answers for itself.
var recordedFlags = []string{"expect-count", "expect-head", "earlier-head", "rotated"}

func checkCommand(s *session) *cli.Command {
	flags := slices.Concat([]cli.Flag{
		filesFlag("ledger", "redo the work on the ledger in `FILE`, and compare"),
		switchFlag("signature-only", "check the signature alone, whatever verdict was signed"),
		engagementFlag(), trustFlag(), jsonFlag(),
	}, recheckFlags(), checkFlags(), identityFlags())
	seen := slices.Clone(recordedFlags)
	return &cli.Command{
		Name:      "check",
		Usage:     "check a signed report, bundle, seal, attestation or register",
		ArgsUsage: "FILE",
		Description: "It prints the signed verdict, then integrity, signer, trust and time, " +
			"and exits with the worst:\n" +
			"0 all holds, 1 a changed file or a failed verdict, " +
			"3 an unknown signer or an inconclusive verdict, 2 the check could not run.\n" +
			"With --ledger, also give the keys and other evidence that the signer had.",
		Flags: slices.DeleteFunc(flags, func(f cli.Flag) bool {
			unwanted := slices.Contains(seen, f.Names()[0])
			seen = append(seen, f.Names()[0])
			return unwanted
		}),
		Action: s.check,
	}
}

func (s *session) check(c *cli.Context) error {
	path, err := oneOperand(c, "report, seal or attestation")
	if err != nil {
		return err
	}
	if c.Bool("signature-only") && (c.IsSet("ledger") || c.IsSet("engagement")) {
		return errors.New("--signature-only leaves no use for --ledger; give one of them")
	}
	checking, err := checkingOf(c)
	if err != nil {
		return err
	}
	signed, err := app.Check(c.Context, app.CheckRequest{
		File:          path,
		Stdin:         os.Stdin,
		SignatureOnly: c.Bool("signature-only"),
		Recheck:       app.Recheck{Search: searchOf(c), Before: c.String("before")},
		VerifyRequest: app.VerifyRequest{
			Ledgers:    c.StringSlice("ledger"),
			Engagement: c.String("engagement"),
			Checking:   checking,
		},
	})
	if signed == nil {
		return err
	}
	return s.printSigned(c, signed)
}
