package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
)

// ListedRecipe names a built-in recipe.
type ListedRecipe struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	Keyed bool   `json:"keyed"`
}

// ListRecipes lists the built-in recipes by name.
func ListRecipes() []ListedRecipe {
	var all []ListedRecipe
	for _, w := range recipe.Builtin() {
		all = append(all, ListedRecipe{Name: w.Name(), Title: w.Describe().Title, Keyed: w.Keyed()})
	}
	return all
}

// ErrNoSuchRecipe is the error of ShowRecipe for a name that leads to nothing.
var ErrNoSuchRecipe = errors.New("neither a built-in recipe nor a file")

// ShowRecipe returns the text of a built-in recipe, or else checks a recipe file and returns that in its one spelling.
func ShowRecipe(nameOrPath string) (string, error) {
	for _, w := range recipe.Builtin() {
		if strings.EqualFold(w.Name(), nameOrPath) {
			return w.Describe().Recipe, nil
		}
	}
	if _, err := os.Stat(nameOrPath); err != nil {
		return "", fmt.Errorf("%q is %w", nameOrPath, ErrNoSuchRecipe)
	}
	w, _, err := recipe.Load(nameOrPath)
	if err != nil {
		return "", err
	}
	return w.Describe().Recipe, nil
}

// InferRequest names a ledger whose recipe is wanted.
type InferRequest struct {
	Ledger string
	Checking
	// NoBuiltin infers even if a built-in recipe fits.
	NoBuiltin bool
	// Output is where the recipe is saved, if it has a path.
	Output Output
}

// InferRecipe works out a ledger's recipe, and checks the ledger by it. The result's one summary has the recipe.
func InferRecipe(ctx context.Context, request InferRequest) (*verify.Result, error) {
	if request.Recipe != "" || request.Writer != "" {
		return nil, errors.New("a recipe or a writer that is given fixes the rules, so there is nothing to infer")
	}
	save := request.Output.Path != ""
	if save {
		if err := request.Output.CheckPlain(); err != nil {
			return nil, err
		}
	}
	options, err := request.Options()
	if err != nil {
		return nil, err
	}
	defer Release(options)
	options.NoBuiltinRecipes = request.NoBuiltin
	l, err := openByRecipe(ctx, options, request.Ledger)
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }() // it was only read
	if save {
		if err := request.Output.Save([]byte(l.Description.Recipe)); err != nil {
			return nil, err
		}
	}
	return l.Result, nil
}

// openByRecipe checks a ledger, and refuses one whose writer has no recipe.
func openByRecipe(ctx context.Context, options verify.Options, path string) (*verify.Ledger, error) {
	l, err := verify.Open(ctx, options, options.Input(path))
	if err != nil {
		return nil, err
	}
	if l.Description.Recipe == "" {
		err := fmt.Errorf("%s: %s is not read by a recipe; verify it as it is", path, l.Description.Title)
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}
