package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/report"
)

func engagementCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "engagement",
		Usage:     "draft the file that lists an audit's ledgers and its declarations",
		ArgsUsage: "[HANDOVER...]",
		Description: "It lists the ledgers in the files, folders or archives that the client sent, " +
			"and says what to ask for.\n" +
			"Without a hand-over it prints an empty template. verify, report, seal and check take it as --engagement.",
		Flags:  outputFlags("write the draft to `FILE`"),
		Action: s.engagement,
	}
}

func engagementFlag() cli.Flag {
	return fileFlag("engagement", "take the ledgers, their evidence and the declarations from `FILE`")
}

func (s *session) engagement(c *cli.Context) error {
	if c.NArg() == 0 {
		return s.printOrSave(c, []byte(report.EngagementTemplate))
	}
	drafted, err := app.DraftEngagement(c.Context, c.Args().Slice(), filepath.Dir(c.String("out")))
	if err != nil {
		return err
	}
	if err := s.printOrSave(c, drafted.Text); err != nil || !c.IsSet("out") {
		return err
	}
	s.heading("", "Drafted %s. Still wanted:", c.String("out"))
	for _, wanted := range drafted.Asks {
		s.paragraph("  - ", wanted)
	}
	return nil
}
