package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
)

func recipeCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:  "recipe",
		Usage: "describe another vendor's ledger",
		Subcommands: []*cli.Command{{
			Name: "list", Usage: "list the built-in recipes", Flags: []cli.Flag{jsonFlag()}, Action: s.listRecipes,
		}, {
			Name: "show", Usage: "print a built-in recipe, or check and print a recipe file", ArgsUsage: "NAME|FILE",
			Description: "A recipe is JSON, with or without --json.",
			Flags:       append(outputFlags("save the recipe as `FILE`"), jsonFlag()), Action: s.showRecipe,
		}, {
			Name: "infer", Usage: "work out a ledger's recipe, and print or save it", ArgsUsage: "LEDGER",
			Description: "If no preimage is found, the recipe names only the hash and the link, for you to complete.\n" + exitCodesHelp,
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
	type listed struct {
		Name  string `json:"name"`
		Title string `json:"title"`
		Keyed bool   `json:"keyed"`
	}
	var all []listed
	for _, w := range recipe.Builtin() {
		all = append(all, listed{w.Name(), w.Describe().Title, w.Keyed()})
	}
	if c.Bool("json") {
		return s.printJSON(map[string]any{"recipes": all})
	}
	for _, r := range all {
		s.line("%-20s%s%s", r.Name, r.Title, map[bool]string{true: " (needs a key)"}[r.Keyed])
	}
	return nil
}

func (s *session) showRecipe(c *cli.Context) error {
	name, err := oneOperand(c, "name or file")
	if err != nil {
		return err
	}
	var w *recipe.Writer
	if i := slices.IndexFunc(recipe.Builtin(), func(w *recipe.Writer) bool { return strings.EqualFold(w.Name(), name) }); i >= 0 {
		w = recipe.Builtin()[i]
	} else if _, err := os.Stat(name); err != nil {
		return fmt.Errorf("%q is neither a built-in recipe nor a file; see `ledgerproof recipe list`", name)
	} else if w, _, err = recipe.Load(name); err != nil {
		return err
	}
	if c.IsSet("out") {
		return s.printOrSave(c, []byte(w.Describe().Recipe))
	}
	s.printRecipe(w.Describe().Recipe)
	return nil
}

// printRecipe keeps the text valid JSON, while no character of a name can command the terminal.
func (s *session) printRecipe(text string) {
	_, _ = (&escapedJSON{out: s.out}).Write([]byte(text)) // Flush reports a failed write.
}

// openByRecipe checks the command's one ledger, and makes its verdict that of the run.
func (s *session) openByRecipe(c *cli.Context) (*verify.Ledger, error) {
	path, err := oneOperand(c, "ledger")
	if err != nil {
		return nil, err
	}
	options, err := verifyOptions(c)
	if err != nil {
		return nil, err
	}
	options.NoBuiltinRecipes = c.Bool("no-builtin")
	l, err := verify.Open(context.TODO(), options, options.Input(path))
	if err != nil {
		return nil, err
	}
	if l.Description.Recipe == "" {
		return nil, errors.Join(fmt.Errorf("%s: %s is not read by a recipe; use `ledgerproof verify`", path, l.Description.Title), l.Close())
	}
	s.conclude(l.Result.Verdict)
	return l, nil
}

func (s *session) inferRecipe(c *cli.Context) error {
	if c.IsSet("recipe") || c.IsSet("writer") {
		return errors.New("--recipe and --writer fix the recipe, so there is nothing to infer")
	}
	if c.IsSet("out") {
		if err := checkPlainOutput(c, c.String("out")); err != nil {
			return err
		}
	}
	l, err := s.openByRecipe(c)
	if err != nil {
		return err
	}
	defer func() { _ = l.Close() }() // only read
	if !l.Description.Inferred {
		s.warn("The built-in recipe %s fits this ledger; --no-builtin infers one all the same.", l.Description.Name)
	}
	if c.IsSet("out") {
		if err := s.printOrSave(c, []byte(l.Description.Recipe)); err != nil {
			return err
		}
		s.warn("The recipe is saved as %s.", c.String("out"))
	} else if !c.Bool("json") {
		s.printRecipe(l.Description.Recipe)
		s.warn("By this recipe the ledger is %s: %s of %s match their hash.", l.Result.Verdict,
			words.Thousands(l.Summary.Holding), words.Plural(l.Summary.Records, "record"))
		return nil
	}
	return s.printResult(c, l.Result)
}

// addRecipe makes the recipe of --recipe the writer.
func addRecipe(c *cli.Context, options *verify.Options) error {
	if !c.IsSet("recipe") {
		return nil
	}
	if c.IsSet("writer") {
		return errors.New("--recipe and --writer both fix the rules; give one of them")
	}
	w, input, err := recipe.Load(c.String("recipe"))
	if err != nil {
		return fmt.Errorf("--recipe: %w", err)
	}
	options.Writer, options.Inputs = w, append(options.Inputs, verify.Input{Checksum: input, Kind: "recipe"})
	return nil
}
