package recipe

import (
	"bytes"
	"sync"

	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Writer is the writer that a recipe describes.
type Writer struct {
	recipe      *Recipe
	description func() *ledger.Description
	unconfirmed bool
}

// Unconfirmed returns the writer for a recipe that the user did not give, and that so cannot allow any first link.
func (w *Writer) Unconfirmed() *Writer {
	return &Writer{recipe: w.recipe, description: w.description, unconfirmed: true}
}

func newWriter(r *Recipe) *Writer {
	w := &Writer{recipe: r}
	w.description = sync.OnceValue(func() *ledger.Description {
		d := r.Describe()
		if r.Hash.Field == "" {
			hashers := sync.Pool{New: func() any { return r.Hasher(d, nil) }}
			d.Hash = func(row *ledger.Row) []byte {
				h := hashers.Get().(*Hasher)
				defer hashers.Put(h)
				return bytes.Clone(h.compute(Subject{row, row.Role(field.RoleLink)}))
			}
		}
		return d
	})
	return w
}

// Name returns the recipe's name.
func (w *Writer) Name() string { return w.recipe.Name }

// Describe returns the description.
func (w *Writer) Describe() *ledger.Description { return w.description() }

// Records names the table or array that the writer keeps its records in, or is empty.
func (w *Writer) Records() string { return w.recipe.Records }

// Complete reports whether the recipe says how to recompute the hash.
func (w *Writer) Complete() bool { return w.recipe.Hash.Preimage != nil }

// Keyed reports whether the chain's hash needs a key.
func (w *Writer) Keyed() bool { return w.recipe.Hash.keyed() }
