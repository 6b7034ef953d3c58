package recipe

import (
	"cmp"
	"context"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// The bounds of a search, counted in hashes of a short text so that every machine gets the same result.
const (
	FullSearch  = 10_000_000
	QuickSearch = FullSearch / 16
)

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
	columns []*column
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
	u.columns = views[0].columns()
	if u.layouts = layoutsOf(u.columns); len(u.layouts) == 0 {
		return u, nil
	}
	switch l := u.layouts[0]; {
	case l.linked && (l.Hash.Length == 0 || hashNames.at(l.Hash.Field)):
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
func (u *Unknown) Infer(ctx context.Context, keys [][]byte, budget int) (*Writer, error) {
	if u.Evidence == NoHashes || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if u.keys, u.budget = keys, budget; u.Evidence == UnnamedDigests {
		u.budget = min(budget, QuickSearch)
	}
	m := u.solve(u.layouts, u.budget)
	if m == nil && u.Evidence == UnnamedDigests {
		return nil, nil
	}
	r, v := u.layouts[0].Recipe, u.views[0]
	if m != nil {
		if err := m.survey(); err != nil {
			return nil, err
		}
		r, v = m.recipe(), m.view
	} else if r.Hash.Field == "" {
		r.Hash.Field, r.Link = r.Link, ""
	}
	r.Also = u.furtherHashes(&r, v)
	u.complete(&r, v)
	// Reading it back makes an inferred recipe the very same as a saved one.
	return Parse([]byte(r.text()))
}

// model is the forms that were found for one hash.
type model struct {
	*fitter
	table  *formats.Table
	budget int
	forms  []candidate
}

// solve searches on two records, as one may be edited, and fits what it finds to the others.
func (u *Unknown) solve(layouts []*layout, budget int) *model {
	probes := make([][]*site, 2)
	for _, l := range layouts {
		for _, v := range u.views {
			for i, s := range chooseProbes(l.specimensIn(v)) {
				probes[i] = append(probes[i], sitesOf(l, v, s)...)
			}
		}
	}
	h := find(probes, u.keys, budget)
	if h == nil {
		return nil
	}
	m := &model{table: u.Table, budget: budget, fitter: &fitter{site: h.site, hash: h.Hash, keys: u.keys, specimens: h.specimensIn(h.view)}}
	if h.digest != "sha256" {
		m.hash.Digest = h.digest
	}
	m.forms = []candidate{m.fit(h)}
	if !h.further {
		m.addAlternatives()
	}
	return m
}

// chooseProbes picks the record that has the most fields set, and the shortest of the others.
// Neither is the first of a chain if that can be helped, as its link says little.
func chooseProbes(specimens []*specimen) []*specimen {
	type rating struct{ genesis, set, size int }
	ratings, sets := map[*specimen]rating{}, []int{}
	for _, s := range specimens {
		r := rating{size: len(formats.AppendJSON(nil, &s.row.Value))}
		if _, raw := readDigest(s.link.Text); raw == nil || new(Recipe).isGenesis(s.link.Text) {
			r.genesis = 1
		}
		for i := range s.row.Items {
			if !s.row.Items[i].Empty() {
				r.set++
			}
		}
		ratings[s], sets = r, append(sets, r.set)
	}
	if len(specimens) < 2 {
		return specimens
	}
	// The second has the usual number of fields, so that it is no header or checkpoint.
	slices.Sort(sets)
	nearest := func(among []*specimen, set int) *specimen {
		return slices.MinFunc(among, func(a, b *specimen) int {
			x, y := ratings[a], ratings[b]
			return cmp.Or(x.genesis-y.genesis, (x.set-set)*(x.set-set)-(y.set-set)*(y.set-set), x.size-y.size)
		})
	}
	first := nearest(specimens, sets[len(sets)-1])
	others := slices.DeleteFunc(slices.Clone(specimens), func(s *specimen) bool {
		// An edit to a stored hash spoils its neighbours too.
		return s == first || len(specimens) > 4 && (s.row.Index-first.row.Index)*(s.row.Index-first.row.Index) == 1
	})
	return []*specimen{first, nearest(others, sets[len(sets)/2])}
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
func (m *model) addAlternatives() {
	const mostForms = 4
	for left := m.left(); len(left) > 0 && len(m.forms) < mostForms; left = m.left() {
		var probes [][]*site
		for _, s := range chooseProbes(left) {
			probes = append(probes, sitesOf(m.layout, m.view, s))
		}
		// One record alone is most likely an edit, which no search will explain.
		h := find(probes, m.keys, m.budget/64*min(len(left)*len(left), 24))
		if h == nil || h.digest != cmp.Or(m.hash.Digest, "sha256") {
			return
		}
		other := &fitter{site: h.site, hash: m.hash, keys: m.keys, specimens: left}
		form := other.fit(h)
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
	r.Inferred, r.Fields, r.Hash.Preimage = true, m.view.fields, form.preimage()
	return describe(&r)
}

// hasOwnVersion reports whether a record says that it is of a version or type that no other is.
func (m *model) hasOwnVersion(s *specimen) bool {
	return slices.ContainsFunc(s.row.Items, func(v formats.Value) bool {
		name := string(v.Name)
		return (versionNames.has(name) || typeNames.has(name)) && !slices.ContainsFunc(m.specimens, func(other *specimen) bool {
			return other != s && string(other.row.Get(name).Text) == string(v.Text)
		})
	})
}

func (m *model) recipe() Recipe {
	r := m.Recipe
	r.Hash = m.hash
	for i, form := range m.forms {
		if r.EmptyLink = cmp.Or(r.EmptyLink, form.emptyLink); i == 0 {
			r.Hash.Preimage = form.preimage()
		} else {
			r.Hash.Alternatives = append(r.Hash.Alternatives, form.preimage())
		}
	}
	// Of several copies of the link, only one that is hashed ties the records together.
	for _, link := range append([]string{r.Link}, m.otherLinks...) {
		trial := r
		trial.Link, trial.Inferred = link, true
		if link != "" && describe(&trial).Field(field.RoleLink).Cover != field.CoverNone {
			r.Link = link
			break
		}
	}
	return r
}
