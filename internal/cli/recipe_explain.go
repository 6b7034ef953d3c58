package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

func explainCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "show the exact bytes that a record's hash is taken of", ArgsUsage: "LEDGER",
		Description: "Without --record or --position it shows the first record that does not match, or else the first.\n" +
			"The output holds the record's text.\n" + exitCodesHelp,
		Flags: append(readFlags(), textFlag("record", "explain the record `ID`"), textFlag("position", "explain the record at position `N`"),
			textFlag("field", "explain only the hash in the field `NAME`"),
			switchFlag("raw", "write only the preimage's bytes, for sha256sum"), jsonFlag()),
		Action: s.explainRecord,
	}
}

type explanation struct {
	Verdict  finding.Verdict  `json:"verdict"`
	Record   string           `json:"record"`
	Position int              `json:"position"`
	Place    string           `json:"place"`
	Hashes   []recipe.Working `json:"hashes"`
}

func (s *session) explainRecord(c *cli.Context) error {
	switch {
	case c.IsSet("record") && c.IsSet("position"), c.Bool("raw") && c.Bool("json"):
		return errors.New("give only one of --record and --position, and only one of --raw and --json")
	case c.Bool("raw") && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("--raw writes bytes that could command the terminal; send them to a pipe or a file")
	}
	l, err := s.openByRecipe(c)
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // only read
	e := explanation{Verdict: l.Result.Verdict}
	if e.Position, err = positionToExplain(c, l); err != nil {
		return err
	}
	if e.Hashes, err = recipe.Explain(l.Checker, e.Position); err != nil {
		return err
	}
	if e.Hashes = slices.DeleteFunc(e.Hashes, func(w recipe.Working) bool { return c.IsSet("field") && w.Field != c.String("field") }); len(e.Hashes) == 0 {
		return fmt.Errorf("the recipe computes no hash in the field %q", c.String("field"))
	}
	err = l.Each(func(position int) bool { return position == e.Position }, func(row *ledger.Row, _ *ledger.Entry) error {
		e.Record, e.Place = row.ID(), row.Place()
		return nil
	})
	switch {
	case err != nil:
	case c.Bool("raw"):
		_, err = s.out.Write(e.Hashes[0].Preimage)
	case c.Bool("json"):
		err = s.printJSON(e)
	default:
		s.printExplanation(e)
	}
	return err
}

func positionToExplain(c *cli.Context, l *verify.Ledger) (int, error) {
	wanted := func(e *ledger.Entry) bool { return e.Status() == ledger.Differs }
	number := cmp.Or(c.String("position"), c.String("record"))
	if c.IsSet("record") && l.Description.Path(field.RoleID) != nil {
		id := compact.TagOf([]byte(c.String("record")))
		wanted = func(e *ledger.Entry) bool { return e.ID == id }
	} else if number != "" || l.Len() == 0 {
		position, err := strconv.Atoi(number)
		if err != nil || position < 1 || position > l.Len() {
			return 0, fmt.Errorf("there is no such position: the ledger has %s", words.Plural(l.Len(), "record"))
		}
		return position, nil
	}
	for position := 1; position <= l.Len(); position++ {
		if wanted(l.At(position)) {
			return position, nil
		}
	}
	if c.IsSet("record") {
		return 0, errors.New("no record has that id; `ledgerproof show` lists them")
	}
	return 1, nil
}

func (s *session) printExplanation(e explanation) {
	s.heading("", "Record %s (position %s, %s)", e.Record, words.Thousands(e.Position), e.Place)
	for _, w := range e.Hashes {
		s.line("")
		s.line("  %s = %s of these %s:", cmp.Or(w.Field, "The next record's link"), strings.ToUpper(w.Digest), words.Plural(len(w.Preimage), "byte"))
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
	s.paragraph("", "Invisible characters are shown as escapes; --raw writes the exact bytes. The ledger as a whole is "+string(e.Verdict)+".")
}
