package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/browse"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

func exportCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "copy a ledger or one run as JSON, JSON Lines, CSV or SQLite",
		ArgsUsage: "LEDGER --out FILE",
		Description: "The copy is verified before it appears. It is refused, with exit code 2, " +
			"if it would get a better\n" +
			"verdict than its source or fail where its source does not. Else the exit code is that of the source.\n" +
			exitCodesHelp,
		Flags: browseFlags(append(copyFlags(), runFlag("copy only the run `NAME`"))...),
		Action: func(c *cli.Context) error {
			target, err := targetOf(c)
			if err != nil {
				return err
			}
			source, err := sourceOf(c)
			if err != nil {
				return err
			}
			written, err := browse.Export(c.Context, source, c.String("run"), target)
			if err != nil {
				return err
			}
			return s.printCopy(c, written, "")
		},
	}
}

func copyFlags() []cli.Flag {
	return outputFlags("write `FILE`, whose name ends in .json, .jsonl, .csv or .db; add .gz to compress it")
}

func targetOf(c *cli.Context) (browse.Target, error) {
	path, err := required(c, "out")
	return browse.Target{Path: path, Force: c.Bool("force"), Inputs: inputPaths(c)}, err
}

// printCopy says what was written, and why its verdict is not that of its source.
func (s *session) printCopy(c *cli.Context, written *browse.Copy, remark string) error {
	s.conclude(written.Verdict)
	if c.Bool("json") {
		return s.printJSON(written)
	}
	s.printCheck(written.Check)
	copied := written.Copy.Ledger
	s.line("")
	s.heading(copied.Verdict, "Wrote %s (%s, %s). The copy is %s.",
		written.Out, copied.Container.Title(), words.Plural(copied.Records, "record"), copied.Verdict)
	if remark != "" {
		s.paragraph("  - ", remark)
	}
	if written.Between > 0 {
		s.paragraph("  - ", "It also holds "+words.Plural(written.Between, "record")+
			" of other runs: the links of this one lead through them.")
	}
	if written.Guarded > 0 {
		s.paragraph("  - ", "An apostrophe was put before "+words.Plural(written.Guarded, "cell")+
			" that a spreadsheet would run as a formula, so a seal will see those as changed. JSON is the exact form.")
	}
	source := written.Ledger
	throughTable := source.Container.Traits().Tabular || copied.Container.Traits().Tabular
	if source.Holding == 0 && source.Records > 0 && throughTable {
		s.paragraph("  - ", "No hash could be recomputed, so nothing shows that the copy kept all that they need. "+
			"Keep the original.")
	}
	if copied.Container.Traits().WholeTables && copied.Verdict != written.Verdict {
		s.paragraph("  - ", "A database claims to hold the whole ledger, "+
			"so the records that this one never had count as missing. JSON makes no such claim.")
	}
	for _, tally := range copied.Tallies {
		if about := tally.Code.Explain(); copied.Verdict == finding.Inconclusive && tally.Severity == finding.Doubt {
			s.paragraph("  - ", strings.TrimSuffix(about.Title, ".")+" ("+string(tally.Code)+"): "+about.Meaning)
		}
	}
	return nil
}
