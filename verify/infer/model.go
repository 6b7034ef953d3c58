package infer

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// model is the forms that were found for one hash.
type model struct {
	*fitter
	table  *formats.Table
	budget int
	forms  []candidate
}

// solve searches on two records, as one may be edited, and fits what it finds to the others.
func (u *Unknown) solve(ctx context.Context, layouts []*layout, budget int) *model {
	probes := make([][]*site, 2)
	for _, l := range layouts {
		for _, v := range u.views {
			for i, s := range chooseProbes(l.specimensIn(v)) {
				probes[i] = append(probes[i], sitesOf(l, v, s)...)
			}
		}
	}
	h := find(ctx, probes, u.keys, budget)
	if h == nil {
		return nil
	}
	f := &fitter{site: h.site, hash: h.Hash, keys: u.keys, specimens: h.specimensIn(h.view)}
	m := &model{fitter: f, table: u.Table, budget: budget}
	if h.digest != "sha256" {
		m.hash.Digest = h.digest
	}
	m.forms = []candidate{m.fit(ctx, h)}
	if !h.further {
		m.addAlternatives(ctx)
	}
	return m
}

// left returns the specimens that no form explains.
func (m *model) left() []*specimen {
	left := m.specimens
	for _, form := range m.forms {
		left = m.unexplained(form, left)
	}
	return left
}

// addAlternatives searches on the records that are left, which another version may have written.
func (m *model) addAlternatives(ctx context.Context) {
	const mostForms = 4
	for left := m.left(); len(left) > 0 && len(m.forms) < mostForms; left = m.left() {
		var probes [][]*site
		for _, s := range chooseProbes(left) {
			probes = append(probes, sitesOf(m.layout, m.view, s))
		}
		// One record alone is most likely an edit, which no search will explain.
		h := find(ctx, probes, m.keys, m.budget/64*min(len(left)*len(left), 24))
		if h == nil || h.digest != cmp.Or(m.hash.Digest, "sha256") {
			return
		}
		other := &fitter{site: h.site, hash: m.hash, keys: m.keys, specimens: left}
		form := other.fit(ctx, h)
		explained := len(left) - len(other.unexplained(form, left))
		if explained == 0 || explained == 1 && m.readsLess(form) && !m.hasOwnVersion(h.specimen) {
			return
		}
		m.forms = append(m.forms, form)
	}
}

// readsLess reports whether a form leaves out a field that the first one reads.
// One record that only such a form explains may have had that field added.
func (m *model) readsLess(form candidate) bool {
	first, other := m.coverOf(m.forms[0]), m.coverOf(form)
	return slices.ContainsFunc(first.Fields, func(f *field.Field) bool {
		i := other.Index(f.Name)
		return f.Cover != field.CoverNone && (i < 0 || other.Fields[i].Cover == field.CoverNone)
	})
}

func (m *model) coverOf(form candidate) *ledger.Description {
	r := m.Recipe
	r.Hash.Preimage = form.preimage()
	return m.view.describe(r)
}

// hasOwnVersion reports whether a record says that it is of a version or type that no other is.
func (m *model) hasOwnVersion(s *specimen) bool {
	return slices.ContainsFunc(s.Row.Items, func(v formats.Value) bool {
		name := string(v.Name)
		shares := func(other *specimen) bool { return other != s && bytes.Equal(other.Row.Get(name).Text, v.Text) }
		return (jsonpath.VersionNames.Has(name) || typeNames.Has(name)) && !slices.ContainsFunc(m.specimens, shares)
	})
}

func (m *model) recipe() recipe.Recipe {
	r := m.Recipe
	r.Hash = m.hash
	for i, form := range m.forms {
		r.EmptyLink = cmp.Or(r.EmptyLink, form.emptyLink)
		if i == 0 {
			r.Hash.Preimage = form.preimage()
		} else {
			r.Hash.Alternatives = append(r.Hash.Alternatives, form.preimage())
		}
	}
	// Of several copies of the link, only one that is hashed ties the records together.
	for _, link := range append([]string{r.Link}, m.otherLinks...) {
		trial := r
		trial.Link = link
		trial.Inferred = true
		if link != "" && trial.Describe().Field(field.RoleLink).Cover != field.CoverNone {
			r.Link = link
			break
		}
	}
	return r
}
