package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/browse"
	"ledgerproof/verify/finding"
)

func forkCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "fork",
		Usage:     "copy the first steps of a run as a new run",
		ArgsUsage: "LEDGER --run NAME --step N --out FILE",
		Description: "The copies keep their old hashes, as the writer's own do, " +
			"so a fork never passes for an original.\n" +
			"Exit code: 0 or 3 written from a verified or inconclusive ledger, " +
			"1 refused as it has failed, 2 an error.",
		Flags: browseFlags(append(copyFlags(), runFlag("fork the run `NAME`"), textFlag("step", "copy steps 1 to `N`"),
			textFlag("new-run", "call the new run `NAME` (default: a random UUID)"))...),
		Action: func(c *cli.Context) error {
			target, err := targetOf(c)
			if err != nil {
				return err
			}
			at := browse.ForkPoint{Run: c.String("run"), NewRun: c.String("new-run")}
			if at.Step, err = stepNumber(c); err != nil {
				return err
			}
			source, err := sourceOf(c)
			if err != nil {
				return err
			}
			written, err := browse.Fork(c.Context, source, at, target)
			if errors.Is(err, browse.ErrFailedSource) {
				s.conclude(finding.Failed)
				s.warn("ledgerproof: %s", withFlag(err))
				return nil
			}
			if err != nil {
				return err
			}
			return s.printCopy(c, written, "The new run is "+written.Run+".")
		},
	}
}
