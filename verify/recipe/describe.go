package recipe

import (
	"cmp"
	"maps"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/dialect"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Outcomes are shown in reports, so only these ordinary words count as one.
var (
	blocking = []string{"deny", "denied", "block", "blocked", "reject", "rejected", "refused", "forbidden"}
	outcomes = append([]string{"allow", "allowed", "permit", "permitted", "approve", "approved", "commit", "success", "succeeded", "ok",
		"pass", "passed", "completed", "failure", "failed", "fail", "error", "timeout", "pending", "review", "escalate", "escalated",
		"ask", "warn", "watch", "log", "audit", "require_approval", "skipped", "cancelled"}, blocking...)
)

// describer builds a recipe's description.
type describer struct {
	*Recipe
	d *ledger.Description
	// root has the top-level fields as its parts, and stands for the others.
	root field.Field
}

func describe(r *Recipe) *ledger.Description {
	b := &describer{Recipe: r, root: field.Field{Loose: true}, d: &ledger.Description{
		Name: r.Name, Title: cmp.Or(r.Title, r.Name), Recipe: r.text(), Inferred: r.Inferred, ReadsOn: true,
		RunName: "run", Outcomes: outcomes, Blocking: blocking, Limits: r.limits(),
	}}
	b.d.OrderHashed = r.hashesOrder()
	b.declare()
	b.assignRoles()
	b.assignCover()
	b.d.Fields, b.root.Parts = b.root.Parts, nil
	b.d.Others, b.d.Schema = b.root, r.schema()
	return b.d.Prepare()
}

// hashesOrder reports whether any part is written in a dialect that leaves members as they stand.
func (r *Recipe) hashesOrder() bool {
	sorts := false
	for _, form := range r.Hash.forms() {
		for p := range form.all() {
			if p.JSON != "" && !dialect.ByName(p.JSON).Sorts() {
				return true
			}
			sorts = sorts || p.JSON != ""
		}
	}
	return !sorts
}

// field returns the field at a path. A new one starts out like the one around it.
func (b *describer) field(path string) *field.Field {
	f := &b.root
	for _, name := range splitPath(path) {
		// An export to a table turns an object into text.
		f.JSON = f.JSON || slices.Contains(b.root.Parts, f)
		part := f.Part([]byte(name))
		if part == nil {
			part = &field.Field{Name: name, Group: f.Group, Cover: f.Cover, By: f.By, Loose: true}
			f.Parts = append(f.Parts, part)
		}
		f = part
	}
	return f
}

func each(f *field.Field, visit func(*field.Field)) {
	visit(f)
	for _, part := range f.Parts {
		each(part, visit)
	}
}

func (b *describer) declare() {
	for _, declared := range b.Fields {
		kind := declared.kind()
		f := &field.Field{Name: declared.Name, Loose: kind == "any", JSON: kind == "json", Flag: kind == "boolean",
			Cell: map[string]formats.CellType{"integer": formats.IntegerCell, "number": formats.NumberCell,
				"json": formats.OptionalCell, "boolean": formats.OptionalCell}[kind]}
		if f.Cell == formats.TextCell && declared.optional() {
			f.Cell = formats.OptionalCell
		}
		b.root.Parts = append(b.root.Parts, f)
	}
	for _, path := range b.paths() {
		b.field(path)
	}
}

// paths lists the fields that the check of the chain reads.
func (r *Recipe) paths() []string {
	paths := []string{r.ID, r.Order, r.Link, r.ChainPer}
	for _, h := range r.hashes() {
		paths = append(paths, h.Field)
		for _, form := range h.forms() {
			paths = append(paths, slices.Sorted(maps.Keys(form.When))...)
			for p := range form.all() {
				paths = append(paths, p.Field, p.Record)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return splitPath(path) == nil })
}

func (b *describer) assignRoles() {
	for _, path := range b.Erasable {
		if path != otherFields {
			each(b.field(path), func(f *field.Field) { f.Group = field.GroupNotes })
		}
	}
	paths := map[string]string{"id": b.ID, "sequence": b.Order, "hash": b.Hash.Field, "link": b.Link}
	maps.Copy(paths, b.Roles)
	groups := map[string]field.Group{"id": field.GroupFixed, "sequence": field.GroupFixed, "time": field.GroupFixed,
		"hash": field.GroupHashes, "link": field.GroupHashes, "outcome": field.GroupOutcome}
	for role, name := range field.RoleNames {
		if paths[name] == "" {
			continue
		}
		f := b.field(paths[name])
		f.Roles = append(f.Roles, field.Role(role))
		if group, fixed := groups[name]; fixed {
			f.Group = group
		}
	}
	for _, h := range b.Also {
		b.field(h.Field).Group = field.GroupHashes
	}
	for _, path := range b.hashCopies() {
		b.field(path).Group = field.GroupHashes
	}
	if slices.Contains(b.Erasable, otherFields) {
		b.root.Group = field.GroupNotes
	}
}

// hashCopies lists the places where a hashed object leaves out a member with the hash's own name.
func (r *Recipe) hashCopies() (paths []string) {
	name := lastName(r.Hash.Field)
	for _, form := range r.Hash.forms() {
		for p := range form.all() {
			if path := memberPath(p.Record, name); slices.Contains(p.Without, name) && path != r.Hash.Field {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (b *describer) assignCover() {
	// A field that a hash leaves out must exist before the one around it is covered.
	for _, h := range b.hashes() {
		for _, form := range h.forms() {
			for p := range form.all() {
				for _, name := range p.leftOut() {
					b.field(memberPath(p.Record, name))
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
		if set.Field != linkField {
			names = append(names, set.memberName())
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
			if some[f] = true; wholly {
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
	if path == linkField {
		path = b.Link
	}
	if path == lineField || path == wholeRecord || splitPath(path) != nil {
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
		if names := splitPath(path); len(names) > 1 {
			top := b.root.Part([]byte(names[0]))
			found[top] = found[top] || false
		}
	}
	for _, child := range p.children() {
		b.covered(child, style, found)
	}
}

func (r *Recipe) limits() []string {
	var limits []string
	add := func(applies bool, limit string) {
		if applies {
			limits = append(limits, limit)
		}
	}
	known := r.Hash.Preimage != nil
	add(r.Inferred && known, "The recipe was inferred from this file. A match proves what was hashed, not what should have been: have the vendor confirm it.")
	add(!known, "The chain's hash was not recomputed, so nothing shows that any record is as it was written.")
	add(known && !slices.ContainsFunc(r.hashes(), (*Hash).keyed), "There is no key: whoever can write the file can recompute the whole chain, or append to it.")
	add(r.Hash.keyed(), "Whoever holds the key can recompute the whole chain, or append to it.")
	add(r.Hash.Field == "", "Only the next record's link holds a record's hash, so an edit to the last record does not show.")
	add(r.AnyGenesis, "Any first link is accepted, so records cut from the start show only in the sequence numbers.")
	add(r.ChainPer != "", "There is one chain for each value of "+r.ChainPer+", and no link ties them together: the removal of a whole chain does not show in the others.")
	add(known && r.Hash.Preimage.movesText(), "Fields are joined without lengths or quotes, so text could move from one into its neighbour.")
	return append(limits, r.Limits...)
}

func (p *Part) movesText() bool {
	fields := 0
	for _, part := range p.Join {
		if splitPath(part.Field) != nil {
			fields++
		}
	}
	return fields > 1 && p.LengthPrefix == ""
}

// schema checks the declared types. Those of an inferred recipe are guesses, and bind no record.
func (r *Recipe) schema() *schema.Schema {
	properties := map[string]any{}
	for _, f := range r.Fields {
		kind := map[string]string{"text": "string", "integer": "integer", "number": "number", "boolean": "boolean"}[f.kind()]
		switch {
		case r.Inferred || kind == "":
		case f.Name == r.Order && kind == "integer":
			properties[f.Name] = map[string]any{"type": []string{kind, "string"}, "pattern": "^[0-9]+$"}
		default:
			properties[f.Name] = map[string]any{"type": []string{kind, "null"}}
		}
	}
	// Whatever the fields are called, this is a valid schema.
	compiled, _ := schema.Compile(formats.AppendJSON(nil, new(asValue(map[string]any{"type": "object", "properties": properties}))))
	return compiled
}
