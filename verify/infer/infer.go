// Package infer searches for the recipe of a ledger that has none. No verdict rests on
// it: what it returns is checked like any other recipe.
package infer

import (
	"context"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
)

// The bounds of a search, counted in hashes of a short text so that every machine gets the same result.
const (
	FullSearch  = 10_000_000
	QuickSearch = FullSearch / 16
)

// mostWork bounds every search. Tests lower it where nothing is there to be found.
var mostWork = FullSearch

// Evidence is how much a table looks like a hash chain.
type Evidence uint8

// The kinds of evidence, the weakest first.
const (
	NoHashes Evidence = iota
	// UnnamedDigests are values that look like digests, under names that do not say so.
	UnnamedDigests
	NamedHashes
	// LinkedHashes are hashes that the links of other records point at.
	LinkedHashes
)

// Unknown is a table whose recipe is to be worked out.
type Unknown struct {
	Table    *formats.Table
	Evidence Evidence

	views   []*view
	layouts []*layout
	keys    [][]byte
	budget  int
}

// Examine finds the hash and link fields of a table from its first records.
func Examine(t *formats.Table) (*Unknown, error) {
	views, err := viewsOf(t)
	u := &Unknown{Table: t, views: views}
	if len(views) == 0 {
		return u, err
	}
	u.layouts = layoutsOf(views[0].columns())
	if len(u.layouts) == 0 {
		return u, nil
	}
	switch l := u.layouts[0]; {
	case l.linked && (l.Hash.Length == 0 || hashNames.At(l.Hash.Field)):
		u.Evidence = LinkedHashes
	case l.cost <= 1 && l.Hash.Length == 0:
		u.Evidence = NamedHashes
	default:
		u.Evidence = UnnamedDigests
	}
	return u, nil
}

// Infer works out the recipe within a budget. If it finds no preimage the
// recipe checks the links alone, and is not Complete. It is nil if nothing
// shows that the table is a hash chain at all.
func (u *Unknown) Infer(ctx context.Context, keys [][]byte, budget int) (*recipe.Writer, error) {
	if u.Evidence == NoHashes || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	u.keys = keys
	u.budget = min(budget, mostWork)
	if u.Evidence == UnnamedDigests {
		u.budget = min(u.budget, QuickSearch)
	}
	m := u.solve(ctx, u.layouts, u.budget)
	if ctx.Err() != nil || m == nil && u.Evidence == UnnamedDigests {
		return nil, ctx.Err()
	}
	r, v := u.layouts[0].Recipe, u.views[0]
	if m != nil {
		if err := m.survey(ctx); err != nil {
			return nil, err
		}
		r, v = m.recipe(), m.view
	} else if r.Hash.Field == "" {
		r.Hash.Field, r.Link = r.Link, ""
	}
	r.Also = u.furtherHashes(ctx, &r, v)
	// A search that was stopped may have missed a form, and would accuse the records that need it.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	complete(&r, v)
	return r.Writer()
}
