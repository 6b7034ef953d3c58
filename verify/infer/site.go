package infer

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// site is a record to search on, read one way, and the object in it whose members may be hashed.
type site struct {
	*layout
	*specimen
	view *view
	cost int
	// scope is that object's path. It is empty if the members come from several objects.
	scope   string
	columns []*column
	// next and seen keep the search from trying the same bytes twice.
	next []int // for each frame, the first treatment not yet tried
	seen map[string]bool
}

// write returns the bytes of a part for the site's record.
func (at *site) write(p *recipe.Part) []byte {
	return p.Write(at.view.d, at.Link, at.Subject)
}

// sitesOf lists the places to search in one record.
func sitesOf(l *layout, v *view, s *specimen) []*site {
	top := v.members(jsonpath.Root)
	root := &site{layout: l, specimen: s, view: v, cost: l.cost + v.cost, scope: jsonpath.Root, columns: top}
	sites := []*site{root}
	var flat []*column
	for _, c := range top {
		if jsonpath.LookUp(&s.Row.Value, jsonpath.Split(c.path)).Kind != formats.Object {
			flat = append(flat, c)
			continue
		}
		inner := *root
		inner.scope = c.path
		inner.columns = v.members(c.path)
		// An object that has the link, or most of the record, may be the record itself.
		marksRecord := func(c *column) bool { return linkNames.At(c.path) || roleNames["time"][0].At(c.path) }
		if !slices.ContainsFunc(inner.columns, marksRecord) {
			inner.cost += 2
		}
		if signatureNames.At(c.path) {
			continue
		}
		sites = append(sites, &inner)
		flat = append(flat, inner.columns...)
	}
	if len(sites) > 1 {
		mixed := *root
		mixed.scope = ""
		mixed.columns = flat[:min(len(flat), mostMembers)]
		mixed.cost += 4
		sites = append(sites, &mixed)
	}
	return sites
}
