package recipe

import (
	"iter"
	"maps"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
)

// candidate is a preimage that is being fitted to all the specimens.
type candidate struct {
	// envelope has hole in the place of body.
	envelope, body *Part
	emptyLink      string
}

func (c candidate) preimage() *Part {
	if c.envelope == hole {
		return c.body
	}
	parts := slices.Clone(c.envelope.Join)
	parts[slices.Index(parts, hole)] = c.body
	return c.envelope.holding(parts...)
}

// fitter tests candidates on the specimens of one site.
type fitter struct {
	*site
	hash      Hash
	keys      [][]byte
	specimens []*specimen
}

// misfits returns the specimens that a candidate does not explain.
func (f *fitter) misfits(c candidate, among []*specimen) []*specimen {
	hash := f.hash
	hash.Preimage = c.preimage()
	h, r := newHasher(&hash, f.view.d, f.Link, f.keys), Recipe{EmptyLink: c.emptyLink}
	return slices.DeleteFunc(slices.Clone(among), func(s *specimen) bool { return h.matches(r.linked(s.row, s.link), s.wanted) })
}

// unexplained leaves out of the misfits those that only carry an extra member, or whose empty cells mean something else.
func (f *fitter) unexplained(c candidate, among []*specimen) []*specimen {
	hash := f.hash
	hash.Preimage = c.preimage()
	h := newHasher(&hash, f.view.d, f.Link, f.keys)
	return slices.DeleteFunc(f.misfits(c, among), func(s *specimen) bool {
		return h.gives(s.subject, s.wanted) || extraMember(h, s.subject, s.wanted) != ""
	})
}

// fit turns a hit into the candidate that explains the most specimens. One record
// cannot tell apart the dialects, or the fields that it happens to lack.
func (f *fitter) fit(h *hit) candidate {
	listed := f.refine(candidate{h.envelope, h.body, ""})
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
	whole := f.refine(candidate{h.envelope, body, ""})
	extras := len(f.misfits(whole, f.specimens)) - len(f.misfits(listed, f.specimens))
	if len(f.unexplained(whole, f.specimens)) <= len(f.unexplained(listed, f.specimens)) && (plainly || extras <= 1) {
		return whole
	}
	return listed
}

// refine takes one small change after another, as long as each explains more specimens.
func (f *fitter) refine(c candidate) candidate {
	const mostSteps, mostTried = 12, 6
	misfits := f.misfits(c, f.specimens)
	for step := 0; step < mostSteps && len(misfits) > 0; step++ {
		tried, best, fewest := spread(misfits, mostTried), c, misfits
		for next := range f.neighbours(c) {
			if len(f.misfits(next, tried)) == len(tried) {
				continue
			}
			if left := f.misfits(next, f.specimens); len(left) < len(fewest) {
				if best, fewest = next, left; len(left) == 0 {
					break
				}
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
func (f *fitter) asWholeRecord(body *Part) (_ *Part, plainly bool) {
	if body.Object == nil || f.scope == "" {
		return nil, false
	}
	whole, leftOut := &Part{Record: f.scope, Style: body.Style}, 0
	for _, p := range body.Object {
		if p.Name != "" || p.Convert != "" || p.IfAbsent != "" || p.Field != memberPath(f.scope, p.memberName()) {
			whole.Set = append(whole.Set, p)
		}
	}
	for _, c := range f.columns {
		name, v := lastName(c.path), f.valueAt(c.path)
		_, shown := f.writeInside(body, &Part{Field: c.path})
		switch {
		case slices.ContainsFunc(body.Object, func(p *Part) bool { return p.memberName() == name }):
		case c.path == f.Hash.Field || c.path == f.Link || signatureNames.has(name) || f.isOwnHash(*v):
			whole.Without = append(whole.Without, name)
		case shown && !slices.ContainsFunc(f.specimens, func(s *specimen) bool { return lookUp(&s.row.Value, splitPath(c.path)) == formats.None }):
			// A member that only some records have is never left out: anyone could have added it.
			whole.Without, leftOut = append(whole.Without, name), leftOut+1
		}
	}
	const mostLeftOut = 2
	if leftOut > mostLeftOut {
		return nil, false
	}
	return whole, leftOut == 0 && (f.scope != wholeRecord || f.row.Table.Columns == nil)
}

// neighbours yields the candidates that differ from c in one thing, the plainest first.
func (f *fitter) neighbours(c candidate) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for _, body := range slices.Concat(restyled(c.body), f.withMemberAdded(c.body), f.withMemberChanged(c.body)) {
			if !yield(candidate{c.envelope, body, c.emptyLink}) {
				return
			}
		}
		for _, genesis := range (&Recipe{Hash: f.hash}).geneses() {
			if !genesis.Empty() && !yield(candidate{c.envelope, c.body, string(genesis.Text)}) {
				return
			}
		}
		// The first link may be null, which a writer can spell in its own way beside the fields too.
		for _, outer := range withStandIns(c.envelope) {
			if c.envelope != hole && !yield(candidate{outer, c.body, c.emptyLink}) {
				return
			}
		}
	}
}

func changed(p *Part, change func(*Part)) *Part {
	copied := *p
	change(&copied)
	return &copied
}

func restyled(body *Part) (all []*Part) {
	for _, d := range dialect.All {
		all = append(all, changed(body, func(p *Part) { p.JSON = d.Name }))
	}
	return slices.Concat(all, withStandIns(body), []*Part{changed(body, func(p *Part) { p.DropNestedNulls = true })})
}

func withStandIns(part *Part) (all []*Part) {
	for _, standIn := range slices.Backward(slices.Sorted(maps.Keys(standIns))) {
		all = append(all, changed(part, func(p *Part) { p.IfNull = standIn }), changed(part, func(p *Part) { p.IfAbsent = standIn }),
			changed(part, func(p *Part) { p.IfAbsent, p.IfNull = standIn, standIn }))
	}
	return append(all, changed(part, func(p *Part) { p.IfEmpty = "omit" }), changed(part, func(p *Part) { p.IfEmpty = "null" }))
}

// unused lists the fields of the specimens that a body does not read.
func (f *fitter) unused(body *Part) (paths []string) {
	for _, c := range f.columns {
		paths = append(paths, c.path)
	}
	if f.scope != "" {
		var objects []*formats.Value
		for _, s := range f.specimens {
			objects = append(objects, lookUp(&s.row.Value, splitPath(f.scope)))
		}
		for _, name := range memberNames(objects) {
			if path := memberPath(f.scope, name); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return path == f.Hash.Field || slices.ContainsFunc(body.children(), func(p *Part) bool { return p.Field == path })
	})
}

func (f *fitter) withMemberAdded(body *Part) (all []*Part) {
	members := body.children()
	if body.Field != "" {
		return nil
	}
	for _, path := range f.unused(body) {
		if body.Record != "" {
			for _, p := range variants(&Part{Field: path}) {
				all = append(all, body.holding(append(slices.Clip(members), p)...))
			}
			continue
		}
		for place := len(members); place >= 0; place-- {
			for _, style := range []Style{{}, {IfAbsent: "omit", IfNull: "omit"}, {IfAbsent: "omit", IfNull: "omit", IfEmpty: "omit"}} {
				all = append(all, body.holding(slices.Insert(slices.Clone(members), place, &Part{Field: path, Style: style})...))
			}
			if body.Object != nil && dialect.ByName(body.JSON).Sorts() {
				break
			}
		}
	}
	return all
}

func (f *fitter) withMemberChanged(body *Part) (all []*Part) {
	members, unused := body.children(), f.unused(body)
	for i, member := range members {
		others := variants(member)
		// Two fields may have had the same value in the record that was searched on.
		for _, path := range unused {
			others = append(others, changed(member, func(p *Part) { p.Field, p.Text = path, nil }))
		}
		for _, other := range others {
			all = append(all, body.holding(slices.Replace(slices.Clone(members), i, i+1, other)...))
		}
		for j := range i {
			swapped := slices.Clone(members)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			all = append(all, body.holding(swapped...))
		}
	}
	return all
}

// variants are the other ways to write one field.
func variants(member *Part) []*Part {
	if member.Field == "" {
		return nil
	}
	all := withStandIns(member)
	for _, name := range []string{"python-time", "zulu-time", "boolean", "python-boolean", "float", "string"} {
		all = append(all, changed(member, func(p *Part) { p.Convert = name }))
	}
	return all
}
