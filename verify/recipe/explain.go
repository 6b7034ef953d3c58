package recipe

import (
	"cmp"
	"errors"

	"ledgerproof/internal/ask"
	"ledgerproof/verify/ledger"
)

// Working shows how one hash of one record comes about. It contains ledger text.
type Working struct {
	// Field is where the hash is stored; empty if only the next record's link stores it.
	Field    string `json:"field,omitempty"`
	Digest   string `json:"digest"`
	Preimage []byte `json:"preimageBase64"`
	// Recomputed is empty if the key is missing.
	Recomputed string `json:"recomputed,omitempty"`
	Stored     string `json:"stored,omitempty"`
	Matches    bool   `json:"holds"`
}

// Explain shows the working of each hash of the record at a position, after a check by a recipe.
func Explain(by ledger.Checker, position int) (workings []Working, err error) {
	c, isRecipe := by.(*checker)
	if !isRecipe {
		return nil, errors.New("this writer is checked by its own code and not by a recipe; " +
			"a report gives its formulas")
	}
	if c.Hash.Preimage == nil {
		return nil, ask.For(ask.Recipe, errors.New("no preimage is known for this ledger; "+
			"save the inferred recipe, write one into it, and give that recipe"))
	}
	if c.implied {
		if err := c.keepHashes(func(other int) bool { return other < position }); err != nil {
			return nil, err
		}
	}
	err = c.Each(func(other int) bool { return other == position }, func(row *ledger.Row, _ *ledger.Entry) error {
		workings = c.explain(row)
		return nil
	})
	return workings, err
}

func (c *checker) explain(row *ledger.Row) (workings []Working) {
	all := c.hashers()
	s := c.subjectOf(all[0], row)
	for _, h := range all {
		if h.Preimage == nil {
			continue
		}
		w := Working{Field: h.Field, Digest: cmp.Or(h.Digest, "sha256"), Stored: string(h.place.In(row).Text)}
		switch {
		case !h.ready():
			h.build(s)
		case h.Field != "" && h.matchesStored(s):
			w.Recomputed = w.Stored
			w.Matches = true
		default:
			w.Recomputed = string(h.compute(s))
			w.Matches = h.Field == "" && c.AtIndex(row.Index).Has(ownMatches)
		}
		w.Preimage = h.preimage
		workings = append(workings, w)
	}
	return workings
}
