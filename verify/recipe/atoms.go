package recipe

import (
	"bytes"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
)

// atoms gives the body its style, and writes each field of the site as the body would.
// It returns nothing if the treatment has no effect that a cheaper one lacks.
func (at *site) atoms(body *Part, t treatment) []atom {
	if body.Style = t.style; !at.mayMatter(body, t) {
		return nil
	}
	if t.listed {
		for _, c := range at.columns {
			body.NestedKeys = append(body.NestedKeys, lastName(c.path))
		}
		body.NestedKeys = slices.DeleteFunc(body.NestedKeys, func(name string) bool { return name == lastName(at.Hash.Field) })
		slices.Sort(body.NestedKeys)
	}
	var atoms []atom
	add := func(p *Part, usual bool, flip int) {
		if t.recased && p.Field != linkField {
			p.Name = otherCase(p.memberName())
		}
		if text, there := at.writeInside(body, p); there {
			atoms = append(atoms, atom{p, text, usual, flip, true})
		}
	}
	hasLink := false
	for _, c := range at.columns {
		p, v := &Part{Field: c.path}, at.valueAt(c.path)
		if converts(t.convert, v) {
			p.Convert = t.convert
		}
		switch name := lastName(c.path); {
		case c.path == at.Hash.Field || at.isOwnHash(*v):
			if body.Object != nil {
				add(&Part{Name: name, Text: new("")}, false, 2)
				add(&Part{Name: name, Field: nullField}, false, 3)
			}
		case v.Kind == formats.Object && slices.ContainsFunc(v.Items, at.isOwnHash):
			hasLink = hasLink || strings.HasPrefix(at.Link, c.path+".") && body.Object != nil
			add(at.withoutHash(c.path), true, 1)
		case c.path == at.Link:
			hasLink = true
			add(p, true, 0)
		case signatureNames.has(name):
			add(p, false, 2)
		case storageNames.has(name), name == "id" && v.Kind == formats.Number, hashNames.has(name), v.Empty():
			add(p, true, 1)
		case roleNames["time"][0].has(name), roleNames["tool"][1].has(name):
			add(p, true, 3)
		default:
			add(p, true, 2)
		}
	}
	switch link := (&Part{Field: linkField, Name: lastName(at.Link)}); {
	case hasLink || at.further:
	case at.Link != "":
		add(&Part{Field: at.Link}, true, 0)
	case body.Object != nil || body.Label != "":
		for _, name := range unstoredLinkNames {
			add(&Part{Field: linkField, Name: name}, false, 1)
		}
	default:
		if converts(t.convert, at.link) {
			link.Convert = t.convert
		}
		add(link, true, 0)
	}
	return atoms
}

// withoutHash is the object at a path, less the hash and the signatures in it.
func (at *site) withoutHash(path string) *Part {
	p := &Part{Name: lastName(path), Record: path}
	for _, member := range at.valueAt(path).Items {
		if name := string(member.Name); signatureNames.has(name) || at.isOwnHash(member) {
			p.Without = append(p.Without, name)
		}
	}
	return p
}

func (at *site) isOwnHash(v formats.Value) bool { return bytes.Equal(v.Text, at.wanted.Text) }

func (at *site) valueAt(path string) *formats.Value { return lookUp(&at.row.Value, splitPath(path)) }

// mayMatter spares the writing of atoms that cannot differ from earlier ones.
func (at *site) mayMatter(body *Part, t treatment) bool {
	var nested, missing, converted, fraction bool
	for _, c := range at.columns {
		v := at.valueAt(c.path)
		nested, missing = nested || v.Kind >= formats.Object, missing || v.Empty()
		converted, fraction = converted || converts(t.convert, v), fraction || v.Kind == formats.Number && !v.PlainInteger()
	}
	plain := t.style.IfAbsent+t.style.IfNull+t.style.IfEmpty == ""
	return (t.convert == "" || converted) && (plain || missing || nested && t.style.DropNestedNulls) &&
		(!t.listed || nested && body.Object != nil) && (!t.recased || body.Object != nil) &&
		(body.Join == nil || nested || t.style.JSON == "python" || fraction && t.style.JSON == "javascript")
}

// converts reports whether a conversion is likely to be meant for a value.
func converts(name string, v *formats.Value) bool {
	switch name {
	case "":
		return false
	case "string", "sha256":
		return v.Kind >= formats.Object
	case "python-boolean":
		return v.Kind == formats.Bool
	}
	return v.Kind == formats.String && !bytes.Equal(conversions[name](v, dialect.Dialect{}).Text, v.Text)
}

// writeInside returns the bytes of one member of a body, and whether the body has it at all.
func (at *site) writeInside(body, member *Part) ([]byte, bool) {
	n := compile(body.holding(member), at.view.d, at.Link)
	written, _ := n.appendText(nil, at.subject)
	if body.Join != nil {
		return written, n.inner[0].value(at.subject).Kind != formats.Absent
	}
	return written[1 : len(written)-1], len(written) > len("{}")
}

// list is atoms in the order to start from, with the likelihood of each.
type list struct {
	cost    int
	atoms   []atom
	ordered bool
	bare    bool // its one atom stands alone
}

func (l list) punctuation(body *Part) (open, separator, closing []byte) {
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

func (at *site) isLink(p *Part) bool {
	return p.Field == linkField || p.Field == at.Link && p.Field != ""
}

// lists returns the starting points for one body.
func (at *site) lists(body *Part, atoms []atom) []list {
	var lists []list
	add := func(cost int, atoms []atom, ordered bool) {
		if !slices.ContainsFunc(lists, func(l list) bool {
			return slices.EqualFunc(l.atoms, atoms, func(a, b atom) bool { return a.part == b.part && a.usual == b.usual })
		}) {
			lists = append(lists, list{cost: cost, atoms: atoms, ordered: ordered})
		}
	}
	d := dialect.ByName(body.JSON)
	sorted := body.Object != nil && d.Sorts()
	byName := func(a, b atom) int { return d.Order.Compare([]byte(a.part.memberName()), []byte(b.part.memberName())) }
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
func (at *site) selections(body *Part, atoms []atom) []costed[[]atom] {
	thrifty, few, padded := slices.Clone(atoms), slices.Clone(atoms), slices.Clone(atoms)
	for i, a := range atoms {
		if padded[i].novel = false; at.isLink(a.part) || !a.usual {
			continue
		}
		few[i].usual, few[i].flip = false, 2
		own := at.columns[slices.IndexFunc(at.columns, func(c *column) bool { return c.path == a.part.Field+a.part.Record })]
		if own.count((*formats.Value).Empty) == len(own.values) {
			thrifty[i].usual, thrifty[i].flip = false, 3
		}
	}
	// A writer may hash a field that no record here has.
	pad := func(p *Part, flip int) {
		if text, there := at.writeInside(body, p); there {
			padded = append(padded, atom{p, text, false, flip, true})
		}
	}
	for _, name := range unstoredNames {
		if body.Object != nil && dialect.ByName(body.JSON).Sorts() && !slices.ContainsFunc(at.columns, func(c *column) bool { return lastName(c.path) == name }) {
			pad(&Part{Field: name, Style: Style{IfAbsent: "empty"}}, guessCost)
			pad(&Part{Field: name, Style: Style{IfAbsent: "null"}}, guessCost)
		}
	}
	if body.Object == nil && body.Label == "" {
		pad(literal(""), 1)
		pad(literal(""), 2)
		pad(&Part{Field: nullField}, 3)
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
func (at *site) orders(body *Part, atoms []atom) (orders []costed[[]atom]) {
	rank := func(a atom) int {
		if i := slices.IndexFunc(usualOrder, func(n names) bool { return n.has(a.part.memberName()) }); i >= 0 {
			return i
		}
		return len(usualOrder)
	}
	ranks := map[*Part]int{}
	for _, a := range atoms {
		ranks[a.part] = rank(a)
	}
	byName := func(a, b atom) int { return bytes.Compare([]byte(a.part.memberName()), []byte(b.part.memberName())) }
	stored := costed[[]atom]{0, atoms}
	usual := costed[[]atom]{2, slices.SortedStableFunc(slices.Values(atoms), func(a, b atom) int { return ranks[a.part] - ranks[b.part] })}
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
		orders = append(orders, costed[[]atom]{base.cost + inPlace, base.block},
			costed[[]atom]{base.cost + moved, slices.Concat(others, links)}, costed[[]atom]{base.cost + moved, slices.Concat(links, others)})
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
