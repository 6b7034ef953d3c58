package recipe

import (
	"cmp"
	"slices"

	"ledgerproof/verify/field"
	"ledgerproof/verify/recipe/jsonpath"
)

func (b *describer) assignCover() {
	// A field that a hash leaves out must exist before the one around it is covered.
	for _, h := range b.hashes() {
		for _, form := range h.forms() {
			for p := range form.all() {
				for _, name := range p.leftOut() {
					b.field(jsonpath.Join(p.Record, name))
				}
			}
		}
	}
	for _, h := range b.hashes() {
		b.coverBy(h)
	}
	for _, h := range b.hashes() {
		if h.Field != "" && h.Preimage != nil {
			f := b.field(h.Field)
			f.Cover, f.By = field.CoverDigest, ""
		}
	}
}

// leftOut names the members of a record part whose stored value is not hashed as it is.
func (p *Part) leftOut() []string {
	names := slices.Clone(p.Without)
	for _, set := range p.Set {
		if set.Field != LinkField {
			names = append(names, set.MemberName())
		}
	}
	return names
}

// coverBy marks what a hash covers. What only some of its forms cover is covered in part.
func (b *describer) coverBy(h *Hash) {
	whole, some := map[*field.Field]int{}, map[*field.Field]bool{}
	for _, form := range h.forms() {
		covered := map[*field.Field]bool{}
		b.covered(form, Style{}, covered)
		for f, wholly := range covered {
			some[f] = true
			if wholly {
				whole[f]++
			}
		}
	}
	for f := range some {
		switch by := cmp.Or(h.Field, "the next record's "+b.Link); {
		case f.Cover != field.CoverNone && f.Cover != field.CoverPart:
		case whole[f] < len(h.forms()):
			f.Cover, f.By = field.CoverPart, by+", but not in every record or not at every depth"
		case h.keyed():
			f.Cover, f.By = field.CoverMAC, by
		default:
			f.Cover, f.By = field.CoverHash, by
		}
	}
}

// covered collects the fields that a part reads, and whether it reads all of each.
func (b *describer) covered(p *Part, outer Style, found map[*field.Field]bool) {
	style := p.inheriting(outer)
	path := cmp.Or(p.Field, p.Record)
	if path == LinkField {
		path = b.Link
	}
	if path == LineField || path == jsonpath.Root || jsonpath.Split(path) != nil {
		f, skipped := b.field(path), p.leftOut()
		mark := func(f *field.Field) {
			found[f] = found[f] || style.NestedKeys == nil || len(f.Roles) > 0 && !f.JSON || !f.Loose && !f.JSON
		}
		mark(f)
		for _, part := range f.Parts {
			if !slices.Contains(skipped, part.Name) {
				each(part, mark)
			}
		}
		if names := jsonpath.Split(path); len(names) > 1 {
			top := b.root.Part([]byte(names[0]))
			if _, seen := found[top]; !seen {
				found[top] = false
			}
		}
	}
	for _, child := range p.Children() {
		b.covered(child, style, found)
	}
}
