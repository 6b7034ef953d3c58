package recipe

import (
	"iter"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
)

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
	for _, standIn := range slices.Backward(StandIns()) {
		all = append(all,
			changed(part, func(p *Part) { p.IfNull = standIn }),
			changed(part, func(p *Part) { p.IfAbsent = standIn }),
			changed(part, func(p *Part) { p.IfAbsent, p.IfNull = standIn, standIn }))
	}
	return append(all,
		changed(part, func(p *Part) { p.IfEmpty = "omit" }),
		changed(part, func(p *Part) { p.IfEmpty = "null" }))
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
		reads := func(p *Part) bool { return p.Field == path }
		return path == f.Hash.Field || slices.ContainsFunc(body.children(), reads)
	})
}

// optionalStyles are the ways to hash a member that only some records have.
var optionalStyles = []Style{
	{},
	{IfAbsent: "omit", IfNull: "omit"},
	{IfAbsent: "omit", IfNull: "omit", IfEmpty: "omit"},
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
			for _, style := range optionalStyles {
				added := &Part{Field: path, Style: style}
				all = append(all, body.holding(slices.Insert(slices.Clone(members), place, added)...))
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
