package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
)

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
	options.Writer, options.Inputs = w, append(options.Inputs, verify.Input{Input: input, Kind: "recipe"})
	return nil
}
