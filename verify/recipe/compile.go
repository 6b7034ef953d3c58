package recipe

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

// node is a Part made ready for the rows of one description.
type node struct {
	*Part
	style    Style // with what it inherits
	dialect  dialect.Dialect
	name     []byte
	place    jsonpath.Place
	isLink   bool
	constant *formats.Value
	convert  conversion
	inner    []*node
	when     []condition
	// What stands for an absent, null or empty value: nil for itself, formats.None for nothing.
	ifAbsent, ifNull, ifEmpty *formats.Value
}

type condition struct {
	place jsonpath.Place
	value string
}

var null = &formats.Value{Kind: formats.Null}

var standIns = map[string]*formats.Value{
	"omit": formats.None, "null": null, "empty": new(formats.Text("")), "None": new(formats.Text("None")),
	"undefined": new(formats.Text("undefined")), "{}": {Kind: formats.Object}, "[]": {Kind: formats.Array},
	"0": {Kind: formats.Number, Text: []byte("0")}, "false": new(formats.Boolean(false)),
}

// StandIns lists what a Style can put in place of a missing value, in the order of the names.
func StandIns() []string { return slices.Sorted(maps.Keys(standIns)) }

func (s Style) inheriting(outer Style) Style {
	s.JSON = cmp.Or(s.JSON, outer.JSON)
	s.IfAbsent = cmp.Or(s.IfAbsent, outer.IfAbsent)
	s.IfNull = cmp.Or(s.IfNull, outer.IfNull)
	s.IfEmpty = cmp.Or(s.IfEmpty, outer.IfEmpty)
	s.DropNestedNulls = s.DropNestedNulls || outer.DropNestedNulls
	if s.NestedKeys == nil {
		s.NestedKeys = outer.NestedKeys
	}
	return s
}

// compile prepares a whole preimage. link is the path of the link field.
func compile(p *Part, d *ledger.Description, link string) *node {
	return compileInside(&node{Part: &Part{}}, p, d, link)
}

func compileInside(outer *node, p *Part, d *ledger.Description, link string) *node {
	n := &node{
		Part:    p,
		style:   p.inheriting(outer.style),
		name:    []byte(p.MemberName()),
		convert: conversions[p.Convert],
		place:   jsonpath.PlaceOf(d, cmp.Or(p.Field, p.Record)),
		isLink:  p.Field == LinkField || p.Field != "" && p.Field == link,
	}
	n.dialect = dialect.ByName(n.style.JSON)
	absent, stored := "empty", "empty"
	if outer.Array != nil {
		absent, stored = "null", "null"
	} else if outer.Object != nil || outer.Record != "" || p.Record != "" {
		absent, stored = "omit", "null"
	}
	n.ifAbsent = standIns[cmp.Or(n.style.IfAbsent, absent)]
	n.ifNull = standIns[cmp.Or(n.style.IfNull, stored)]
	n.ifEmpty = standIns[n.style.IfEmpty]
	switch {
	case p.Text != nil:
		n.constant = new(formats.Text(*p.Text))
	case p.Hex != "":
		text, _ := hex.DecodeString(p.Hex) // The schema has checked it.
		n.constant = &formats.Value{Kind: formats.String, Text: text}
	case p.Field == NullField:
		n.constant = null
	}
	for path, value := range p.When {
		n.when = append(n.when, condition{jsonpath.PlaceOf(d, path), value})
	}
	for _, child := range p.Children() {
		n.inner = append(n.inner, compileInside(n, child, d, link))
	}
	if p.Object != nil {
		slices.SortStableFunc(n.inner, func(a, b *node) int { return n.dialect.Order.Compare(a.name, b.name) })
	}
	return n
}
