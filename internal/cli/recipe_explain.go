package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ledgerproof/internal/app"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
)

func explainCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "show the exact bytes that a record's hash is taken of",
		ArgsUsage: "LEDGER",
		Description: "Without --record or --position it shows the first record that does not match, " +
			"or else the first.\nThe output holds the record's text.\n" + exitCodesHelp,
		Flags: append(readFlags(),
			textFlag("record", "explain the record `ID`"),
			textFlag("position", "explain the record at position `N`"),
			textFlag("field", "explain only the hash in the field `NAME`"),
			switchFlag("raw", "write only the preimage's bytes, for sha256sum"),
			jsonFlag()),
		Action: s.explainRecord,
	}
}

func (s *session) explainRecord(c *cli.Context) error {
	switch {
	case c.IsSet("record") && c.IsSet("position"), c.Bool("raw") && c.Bool("json"):
		return errors.New("give only one of --record and --position, and only one of --raw and --json")
	case c.Bool("raw") && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("--raw writes bytes that could command the terminal; send them to a pipe or a file")
	}
	path, err := oneOperand(c, "ledger")
	if err != nil {
		return err
	}
	checking, err := checkingOf(c)
	if err != nil {
		return err
	}
	e, err := app.Explain(c.Context, app.ExplainRequest{
		Ledger:   path,
		Checking: checking,
		Record:   c.String("record"),
		Position: c.String("position"),
		Field:    c.String("field"),
	})
	if errors.Is(err, app.ErrNoSuchRecord) {
		return fmt.Errorf("%w; `ledgerproof show` lists them", err)
	}
	if err != nil {
		return err
	}
	s.conclude(e.Verdict)
	switch {
	case c.Bool("raw"):
		_, err = s.out.Write(e.Hashes[0].Preimage)
	case c.Bool("json"):
		err = s.printJSON(e)
	default:
		s.printExplanation(e)
	}
	return err
}

func (s *session) printExplanation(e *app.Explanation) {
	s.heading("", "Record %s (position %s, %s)", e.Record, words.Thousands(e.Position), e.Place)
	for _, w := range e.Hashes {
		s.line("")
		s.line("  %s = %s of these %s:", cmp.Or(w.Field, "The next record's link"), strings.ToUpper(w.Digest),
			words.Plural(len(w.Preimage), "byte"))
		s.line("    %s", w.Preimage)
		s.line("  recomputed  %s", cmp.Or(w.Recomputed, "nothing, as no key was given"))
		if w.Field != "" {
			s.line("  stored      %s", w.Stored)
		}
		if w.Matches {
			s.heading(finding.Verified, "  The hash holds.")
		} else if w.Recomputed != "" && w.Field != "" {
			s.heading(finding.Failed, "  The hash does not hold.")
		}
	}
	s.line("")
	s.paragraph("", "Invisible characters are shown as escapes; --raw writes the exact bytes. "+
		"The ledger as a whole is "+string(e.Verdict)+".")
}
