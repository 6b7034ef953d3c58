package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ledgerproof/report"
)

func engagementCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:        "engagement",
		Usage:       "print a template for report --engagement",
		Description: "Save it, fill in what you know, and give it to `ledgerproof report --engagement FILE`.",
		Flags:       outputFlags("write the template to `FILE`"),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return errors.New("engagement takes no file name; to save the template, use --out FILE")
			}
			return s.printOrSave(c, []byte(report.EngagementTemplate))
		},
	}
}
