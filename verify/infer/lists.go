package infer

import (
	"bytes"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// list is atoms in the order to start from, with the likelihood of each.
type list struct {
	cost    int
	atoms   []atom
	ordered bool
	bare    bool // its one atom stands alone
}

func (l list) punctuation(body *recipe.Part) (open, separator, closing []byte) {
	switch comma := dialect.ByName(body.JSON).AppendComma(nil); {
	case l.bare:
		return nil, nil, nil
	case body.Object != nil:
		return []byte("{"), comma, []byte("}")
	case body.Array != nil:
		return []byte("["), comma, []byte("]")
	}
	return nil, []byte(body.Separator), nil
}

func (at *site) isLink(p *recipe.Part) bool {
	return p.Field == recipe.LinkField || p.Field == at.Link && p.Field != ""
}

// lists returns the starting points for one body.
func (at *site) lists(body *recipe.Part, atoms []atom) []list {
	var lists []list
	add := func(cost int, atoms []atom, ordered bool) {
		alike := func(a, b atom) bool { return a.part == b.part && a.usual == b.usual }
		if !slices.ContainsFunc(lists, func(l list) bool { return slices.EqualFunc(l.atoms, atoms, alike) }) {
			lists = append(lists, list{cost: cost, atoms: atoms, ordered: ordered})
		}
	}
	d := dialect.ByName(body.JSON)
	sorted := body.Object != nil && d.Sorts()
	byName := func(a, b atom) int {
		return d.Order.Compare([]byte(a.part.MemberName()), []byte(b.part.MemberName()))
	}
	for _, selection := range at.selections(body, atoms) {
		if sorted {
			add(selection.cost, slices.SortedStableFunc(slices.Values(selection.block), byName), false)
			continue
		}
		for _, order := range at.orders(body, selection.block) {
			add(selection.cost+order.cost, order.block, true)
		}
	}
	return lists
}

// selections are guesses at which fields are hashed: nearly all, all that are ever set, or few.
func (at *site) selections(body *recipe.Part, atoms []atom) []costed[[]atom] {
	thrifty, few, padded := slices.Clone(atoms), slices.Clone(atoms), slices.Clone(atoms)
	for i, a := range atoms {
		padded[i].novel = false
		if at.isLink(a.part) || !a.usual {
			continue
		}
		few[i].usual, few[i].flip = false, 2
		path := a.part.Field + a.part.Record
		own := at.columns[slices.IndexFunc(at.columns, func(c *column) bool { return c.path == path })]
		if own.count((*formats.Value).Empty) == len(own.values) {
			thrifty[i].usual, thrifty[i].flip = false, 3
		}
	}
	// A writer may hash a field that no record here has.
	pad := func(p *recipe.Part, flip int) {
		if text, there := at.writeInside(body, p); there {
			padded = append(padded, atom{p, text, false, flip, true})
		}
	}
	for _, name := range unstoredNames {
		isStored := func(c *column) bool { return jsonpath.Last(c.path) == name }
		if body.Object != nil && dialect.ByName(body.JSON).Sorts() && !slices.ContainsFunc(at.columns, isStored) {
			pad(&recipe.Part{Field: name, Style: recipe.Style{IfAbsent: "empty"}}, guessCost)
			pad(&recipe.Part{Field: name, Style: recipe.Style{IfAbsent: "null"}}, guessCost)
		}
	}
	if body.Object == nil && body.Label == "" {
		pad(literal(""), 1)
		pad(literal(""), 2)
		pad(&recipe.Part{Field: recipe.NullField}, 3)
	}
	selections := []costed[[]atom]{{0, atoms}, {1, thrifty}}
	if len(padded) > len(atoms) {
		selections = append(selections, costed[[]atom]{2, padded})
	}
	// A short list is soon tried in full from either end.
	const short = 10
	if len(atoms) > short {
		selections = append(selections, costed[[]atom]{2, few})
	}
	return selections
}

// orders are guesses at the order: as stored, as is usual or by name, and the link in its place, first or last.
func (at *site) orders(body *recipe.Part, atoms []atom) (orders []costed[[]atom]) {
	rank := func(a atom) int {
		names := func(n jsonpath.Names) bool { return n.Has(a.part.MemberName()) }
		if i := slices.IndexFunc(usualOrder, names); i >= 0 {
			return i
		}
		return len(usualOrder)
	}
	ranks := map[*recipe.Part]int{}
	for _, a := range atoms {
		ranks[a.part] = rank(a)
	}
	byName := func(a, b atom) int { return bytes.Compare([]byte(a.part.MemberName()), []byte(b.part.MemberName())) }
	stored := costed[[]atom]{0, atoms}
	byRank := func(a, b atom) int { return ranks[a.part] - ranks[b.part] }
	usual := costed[[]atom]{2, slices.SortedStableFunc(slices.Values(atoms), byRank)}
	named := costed[[]atom]{4, slices.SortedStableFunc(slices.Values(atoms), byName)}
	if slices.IsSortedFunc(at.columns, func(a, b *column) int { return strings.Compare(a.path, b.path) }) {
		stored.cost, usual.cost = 2, 0 // the file's order says little
	}
	if body.Label != "" || body.NestedKeys != nil {
		named.cost = 1
	}
	for _, base := range []costed[[]atom]{stored, usual, named} {
		isLink := func(a atom) bool { return at.isLink(a.part) }
		others := slices.DeleteFunc(slices.Clone(base.block), isLink)
		links := slices.DeleteFunc(slices.Clone(base.block), func(a atom) bool { return !isLink(a) })
		inPlace, moved := 1, 0
		if body.Object != nil {
			inPlace, moved = 0, 1
		}
		orders = append(orders,
			costed[[]atom]{base.cost + inPlace, base.block},
			costed[[]atom]{base.cost + moved, slices.Concat(others, links)},
			costed[[]atom]{base.cost + moved, slices.Concat(links, others)})
	}
	slices.SortStableFunc(orders, func(a, b costed[[]atom]) int { return a.cost - b.cost })
	return orders
}

// withLink sets how likely the link is among the fields, given whether it stands beside them.
func (at *site) withLink(atoms []atom, beside bool) []atom {
	atoms = slices.Clone(atoms)
	for i := range atoms {
		switch a := &atoms[i]; {
		case !at.isLink(a.part) || !a.usual:
		case beside || at.further:
			a.usual, a.flip = false, 1
		case at.Link == "":
			a.flip = never
		default:
			a.flip = 6
		}
	}
	return atoms
}
