package infer

import (
	"iter"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// neighbours yields the candidates that differ from c in one thing, the plainest first.
func (f *fitter) neighbours(c candidate) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for _, body := range slices.Concat(restyled(c.body), f.withMemberAdded(c.body), f.withMemberChanged(c.body)) {
			if !yield(candidate{c.envelope, body, c.emptyLink}) {
				return
			}
		}
		for _, genesis := range (&recipe.Recipe{Hash: f.hash}).Geneses() {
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

func changed(p *recipe.Part, change func(*recipe.Part)) *recipe.Part {
	copied := *p
	change(&copied)
	return &copied
}

func restyled(body *recipe.Part) (all []*recipe.Part) {
	for _, d := range dialect.All {
		all = append(all, changed(body, func(p *recipe.Part) { p.JSON = d.Name }))
	}
	thinned := changed(body, func(p *recipe.Part) { p.DropNestedNulls = true })
	return append(slices.Concat(all, withStandIns(body)), thinned)
}

func withStandIns(part *recipe.Part) (all []*recipe.Part) {
	for _, standIn := range slices.Backward(recipe.StandIns()) {
		all = append(all,
			changed(part, func(p *recipe.Part) { p.IfNull = standIn }),
			changed(part, func(p *recipe.Part) { p.IfAbsent = standIn }),
			changed(part, func(p *recipe.Part) { p.IfAbsent, p.IfNull = standIn, standIn }))
	}
	return append(all,
		changed(part, func(p *recipe.Part) { p.IfEmpty = "omit" }),
		changed(part, func(p *recipe.Part) { p.IfEmpty = "null" }))
}

// unused lists the fields of the specimens that a body does not read.
func (f *fitter) unused(body *recipe.Part) (paths []string) {
	for _, c := range f.columns {
		paths = append(paths, c.path)
	}
	if f.scope != "" {
		var objects []*formats.Value
		for _, s := range f.specimens {
			objects = append(objects, jsonpath.LookUp(&s.Row.Value, jsonpath.Split(f.scope)))
		}
		for _, name := range memberNames(objects) {
			if path := jsonpath.Join(f.scope, name); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		reads := func(p *recipe.Part) bool { return p.Field == path }
		return path == f.Hash.Field || slices.ContainsFunc(body.Children(), reads)
	})
}

// optionalStyles are the ways to hash a member that only some records have.
var optionalStyles = []recipe.Style{
	{},
	{IfAbsent: "omit", IfNull: "omit"},
	{IfAbsent: "omit", IfNull: "omit", IfEmpty: "omit"},
}

func (f *fitter) withMemberAdded(body *recipe.Part) (all []*recipe.Part) {
	members := body.Children()
	if body.Field != "" {
		return nil
	}
	for _, path := range f.unused(body) {
		if body.Record != "" {
			for _, p := range variants(&recipe.Part{Field: path}) {
				all = append(all, body.With(append(slices.Clip(members), p)...))
			}
			continue
		}
		for place := len(members); place >= 0; place-- {
			for _, style := range optionalStyles {
				added := &recipe.Part{Field: path, Style: style}
				all = append(all, body.With(slices.Insert(slices.Clone(members), place, added)...))
			}
			if body.Object != nil && dialect.ByName(body.JSON).Sorts() {
				break
			}
		}
	}
	return all
}

func (f *fitter) withMemberChanged(body *recipe.Part) (all []*recipe.Part) {
	members, unused := body.Children(), f.unused(body)
	for i, member := range members {
		others := variants(member)
		// Two fields may have had the same value in the record that was searched on.
		for _, path := range unused {
			others = append(others, changed(member, func(p *recipe.Part) { p.Field, p.Text = path, nil }))
		}
		for _, other := range others {
			all = append(all, body.With(slices.Replace(slices.Clone(members), i, i+1, other)...))
		}
		for j := range i {
			swapped := slices.Clone(members)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			all = append(all, body.With(swapped...))
		}
	}
	return all
}

// variants are the other ways to write one field.
func variants(member *recipe.Part) []*recipe.Part {
	if member.Field == "" {
		return nil
	}
	all := withStandIns(member)
	for _, name := range []string{"python-time", "zulu-time", "boolean", "python-boolean", "float", "string"} {
		all = append(all, changed(member, func(p *recipe.Part) { p.Convert = name }))
	}
	return all
}
