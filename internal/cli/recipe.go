package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/words"
)

func recipeCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:  "recipe",
		Usage: "describe another vendor's ledger",
		Subcommands: []*cli.Command{{
			Name:   "list",
			Usage:  "list the built-in recipes",
			Flags:  []cli.Flag{jsonFlag()},
			Action: s.listRecipes,
		}, {
			Name:        "show",
			Usage:       "print a built-in recipe, or check and print a recipe file",
			ArgsUsage:   "NAME|FILE",
			Description: "A recipe is JSON, with or without --json.",
			Flags:       append(outputFlags("save the recipe as `FILE`"), jsonFlag()),
			Action:      s.showRecipe,
		}, {
			Name:      "infer",
			Usage:     "work out a ledger's recipe, and print or save it",
			ArgsUsage: "LEDGER",
			Description: "If no preimage is found, the recipe names only the hash and the link, " +
				"for you to complete.\n" + exitCodesHelp,
			Flags: slices.Concat(readFlags(), outputFlags("save the recipe as `FILE`"),
				[]cli.Flag{switchFlag("no-builtin", "infer even if a built-in recipe fits"), jsonFlag()}),
			Action: s.inferRecipe,
		}, explainCommand(s)},
	}
}

func (s *session) listRecipes(c *cli.Context) error {
	if c.NArg() > 0 {
		return errors.New("recipe list takes no file; `ledgerproof recipe show NAME` prints one recipe")
	}
	all := app.ListRecipes()
	if c.Bool("json") {
		return s.printJSON(map[string]any{"recipes": all})
	}
	for _, r := range all {
		if r.Keyed {
			r.Title += " (needs a key)"
		}
		s.line("%-20s%s", r.Name, r.Title)
	}
	return nil
}

func (s *session) showRecipe(c *cli.Context) error {
	name, err := oneOperand(c, "name or file")
	if err != nil {
		return err
	}
	text, err := app.ShowRecipe(name)
	switch {
	case errors.Is(err, app.ErrNoSuchRecipe):
		return fmt.Errorf("%w; see `ledgerproof recipe list`", err)
	case err != nil:
		return err
	case c.IsSet("out"):
		return outputOf(c).Save([]byte(text))
	}
	s.printRecipe(text)
	return nil
}

// printRecipe keeps the text valid JSON, while no character of a name can command the terminal.
func (s *session) printRecipe(text string) {
	_, _ = (&escapedJSON{out: s.out}).Write([]byte(text)) // Flush reports a failed write.
}

func (s *session) inferRecipe(c *cli.Context) error {
	path, err := oneOperand(c, "ledger")
	if err != nil {
		return err
	}
	checking, err := checkingOf(c)
	if err != nil {
		return err
	}
	request := app.InferRequest{Ledger: path, Checking: checking, NoBuiltin: c.Bool("no-builtin"), Output: outputOf(c)}
	result, err := app.InferRecipe(c.Context, request)
	if err != nil {
		return err
	}
	s.conclude(result.Verdict)
	summary := result.Ledgers[0]
	if !summary.Inferred {
		s.warn("The built-in recipe %s fits this ledger; --no-builtin infers one all the same.", summary.Writer)
	}
	if request.Output.Path != "" {
		s.warn("The recipe is saved as %s.", request.Output.Path)
	} else if !c.Bool("json") {
		s.printRecipe(summary.Recipe)
		s.warn("By this recipe the ledger is %s: %s of %s match their hash.", result.Verdict,
			words.Thousands(summary.Holding), words.Plural(summary.Records, "record"))
		return nil
	}
	return s.printResult(c, result)
}
