package infer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/infer"
	"ledgerproof/verify/recipe"
)

// Built-in recipes check these cases. Where a key is missing or no hash
// matches, a search for a better recipe would use up its whole budget.
func TestCasesOfBuiltinRecipes(t *testing.T) {
	infer.LimitSearch(t, 20_000)
	for _, family := range []string{"plain", "others"} {
		t.Run(family, func(t *testing.T) { casetest.Run(t, family) })
	}
}

func TestTheBuiltinWritersAreInferred(t *testing.T) {
	for _, w := range recipe.Builtin() {
		t.Run(w.Name(), func(t *testing.T) {
			t.Parallel()
			path, options := sample(t, w.Name())
			options.NoBuiltinRecipes = true
			result := must(verify.Files(options, path))
			text := result.Ledgers[0].Recipe
			if result.Verdict != finding.Verified || !result.Ledgers[0].Inferred {
				t.Fatalf("%v by\n%s", result.Findings, text)
			}
			// Seals depend on this text.
			frozen := must(os.ReadFile(filepath.Join(testdata, "inferred", w.Name()+".json")))
			if text != strings.ReplaceAll(string(frozen), "\r", "") {
				t.Errorf("the inferred recipe has changed to\n%s", text)
			}
			options.Writer = must(recipe.Parse([]byte(text)))
			if options.Writer.Describe().Recipe != text {
				t.Error("the saved recipe differs from the inferred one")
			}
			expect(t, "verified", options, path)
		})
	}
}

// countdown ends when it has been asked a number of times, and counts on.
type countdown struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) == 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestTheSearchStopsWithItsContext(t *testing.T) {
	salted := chain(5, "", func(n int, link string) (string, string) {
		hash := sha(fmt.Sprint("a salt", n, link))
		return fmt.Sprintf(`{"n":%d,"text":"step %d","prev":%q,"hash":%q}`, n, n, link, hash), hash
	})
	file := must(formats.Read(t.Context(), formats.InputAt(save(t, salted...), nil), ""))
	defer func() { _ = file.Close() }()
	for table, err := range file.Tables() {
		ctx := new(countdown)
		ctx.Context, ctx.cancel = context.WithCancel(t.Context())
		ctx.left.Store(5) // a few levels into the search
		w, err := must(infer.Examine(must(table, err))).Infer(ctx, nil, infer.FullSearch)
		if w != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, %v", w, err)
		}
		if late := -ctx.left.Load(); late > 4 {
			t.Errorf("the search asked %d more times after it was stopped", late)
		}
	}
}
