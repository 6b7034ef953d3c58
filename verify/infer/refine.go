package infer

import (
	"context"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// candidate is a preimage that is being fitted to all the specimens.
type candidate struct {
	// envelope has hole in the place of body.
	envelope, body *recipe.Part
	emptyLink      string
}

func (c candidate) preimage() *recipe.Part {
	if c.envelope == hole {
		return c.body
	}
	parts := slices.Clone(c.envelope.Join)
	parts[slices.Index(parts, hole)] = c.body
	return c.envelope.With(parts...)
}

// fitter tests candidates on the specimens of one site.
type fitter struct {
	*site
	hash      recipe.Hash
	keys      [][]byte
	specimens []*specimen
}

// recipeOf returns as much of a recipe as it takes to hash by a candidate.
func (f *fitter) recipeOf(c candidate) *recipe.Recipe {
	r := &recipe.Recipe{Hash: f.hash, Link: f.Link, EmptyLink: c.emptyLink}
	r.Hash.Preimage = c.preimage()
	return r
}

// misfits returns the specimens that a candidate does not explain.
func (f *fitter) misfits(c candidate, among []*specimen) []*specimen {
	r := f.recipeOf(c)
	h := r.Hasher(f.view.d, f.keys)
	return slices.DeleteFunc(slices.Clone(among), func(s *specimen) bool {
		return h.Matches(r.Linked(s.Row, s.Previous), s.wanted)
	})
}

// unexplained leaves out of the misfits those that only carry an extra member,
// or whose empty cells mean something else.
func (f *fitter) unexplained(c candidate, among []*specimen) []*specimen {
	h := f.recipeOf(c).Hasher(f.view.d, f.keys)
	return slices.DeleteFunc(f.misfits(c, among), func(s *specimen) bool {
		return h.MatchesAnyEmpty(s.Subject, s.wanted) || h.ExtraMember(s.Subject, s.wanted) != ""
	})
}

// fit turns a hit into the candidate that explains the most specimens. One record
// cannot tell apart the dialects, or the fields that it happens to lack.
func (f *fitter) fit(ctx context.Context, h *hit) candidate {
	listed := f.refine(ctx, candidate{h.envelope, h.body, ""})
	if parts := listed.body.Join; len(parts) == 1 {
		alone := candidate{listed.envelope, parts[0], listed.emptyLink}
		if len(f.misfits(alone, f.specimens)) <= len(f.misfits(listed, f.specimens)) {
			return alone
		}
	}
	body, plainly := f.asWholeRecord(h.body)
	if body == nil {
		return listed
	}
	// The whole record says more: that no member may be added. But where it leaves out ordinary
	// members already, and many records have yet another, the writer has a list after all.
	whole := f.refine(ctx, candidate{h.envelope, body, ""})
	extras := len(f.misfits(whole, f.specimens)) - len(f.misfits(listed, f.specimens))
	if len(f.unexplained(whole, f.specimens)) <= len(f.unexplained(listed, f.specimens)) && (plainly || extras <= 1) {
		return whole
	}
	return listed
}

// refine takes one small change after another, as long as each explains more specimens.
func (f *fitter) refine(ctx context.Context, c candidate) candidate {
	const mostSteps, mostTried = 12, 6
	misfits := f.misfits(c, f.specimens)
	for step := 0; step < mostSteps && len(misfits) > 0; step++ {
		tried := spread(misfits, mostTried)
		best, fewest := c, misfits
		for next := range f.neighbours(c) {
			if ctx.Err() != nil {
				return c
			}
			if len(f.misfits(next, tried)) == len(tried) {
				continue
			}
			if left := f.misfits(next, f.specimens); len(left) < len(fewest) {
				best, fewest = next, left
			}
			if len(fewest) == 0 {
				break
			}
		}
		if len(fewest) == len(misfits) {
			break
		}
		c, misfits = best, fewest
	}
	return c
}

// spread picks up to count items from all over a list.
func spread[T any](list []T, count int) (picked []T) {
	count = min(count, len(list))
	for i := range count {
		picked = append(picked, list[i*len(list)/count])
	}
	return picked
}

// asWholeRecord rewrites a list of members as the object less a few, or returns nil if it leaves out too many.
// It is plainly that if it leaves out only hashes and signatures, and its members are not a table's fixed columns.
func (f *fitter) asWholeRecord(body *recipe.Part) (_ *recipe.Part, plainly bool) {
	if body.Object == nil || f.scope == "" {
		return nil, false
	}
	whole := &recipe.Part{Record: f.scope, Style: body.Style}
	leftOut := 0
	for _, p := range body.Object {
		if p.Name != "" || p.Convert != "" || p.IfAbsent != "" || p.Field != jsonpath.Join(f.scope, p.MemberName()) {
			whole.Set = append(whole.Set, p)
		}
	}
	for _, c := range f.columns {
		name, v := jsonpath.Last(c.path), f.valueAt(c.path)
		lacks := func(s *specimen) bool { return jsonpath.LookUp(&s.Row.Value, jsonpath.Split(c.path)) == formats.None }
		_, shown := f.writeInside(body, &recipe.Part{Field: c.path})
		switch {
		case slices.ContainsFunc(body.Object, func(p *recipe.Part) bool { return p.MemberName() == name }):
		case c.path == f.Hash.Field || c.path == f.Link || signatureNames.Has(name) || f.isOwnHash(*v):
			whole.Without = append(whole.Without, name)
		case shown && !slices.ContainsFunc(f.specimens, lacks):
			// A member that only some records have is never left out: anyone could have added it.
			whole.Without = append(whole.Without, name)
			leftOut++
		}
	}
	const mostLeftOut = 2
	if leftOut > mostLeftOut {
		return nil, false
	}
	return whole, leftOut == 0 && (f.scope != jsonpath.Root || f.Row.Table.Columns == nil)
}
