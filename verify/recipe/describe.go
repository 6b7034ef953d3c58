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
	"ledgerproof/verify/recipe/jsonpath"
)

// Outcomes are shown in reports, so only these ordinary words count as one.
var (
	blocking = []string{"deny", "denied", "block", "blocked", "reject", "rejected", "refused", "forbidden"}
	outcomes = append([]string{
		"allow", "allowed", "permit", "permitted", "approve", "approved", "commit", "success", "succeeded", "ok",
		"pass", "passed", "completed", "failure", "failed", "fail", "error", "timeout", "pending", "review",
		"escalate", "escalated", "ask", "warn", "watch", "log", "audit", "require_approval", "skipped", "cancelled",
	}, blocking...)
)

// describer builds a recipe's description.
type describer struct {
	*Recipe
	d *ledger.Description
	// root has the top-level fields as its parts, and stands for the others.
	root field.Field
}

// Describe works out the fields of the recipe's records, their roles and what covers each.
func (r *Recipe) Describe() *ledger.Description {
	b := &describer{Recipe: r, root: field.Field{Loose: true}}
	b.d = &ledger.Description{
		Name:        r.Name,
		Title:       cmp.Or(r.Title, r.Name),
		Recipe:      r.text(),
		Inferred:    r.Inferred,
		ReadsOn:     true,
		RunName:     "run",
		Outcomes:    outcomes,
		Blocking:    blocking,
		Limits:      r.limits(),
		OrderHashed: r.hashesOrder(),
	}
	b.declare()
	b.assignRoles()
	b.assignCover()
	b.d.Fields = b.root.Parts
	b.root.Parts = nil
	b.d.Others = b.root
	b.d.Schema = r.schema()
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
	for _, name := range jsonpath.Split(path) {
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

var cellTypes = map[string]formats.CellType{
	"integer": formats.IntegerCell,
	"number":  formats.NumberCell,
	"json":    formats.OptionalCell,
	"boolean": formats.OptionalCell,
}

func (b *describer) declare() {
	for _, declared := range b.Fields {
		kind := declared.Kind()
		f := &field.Field{
			Name:  declared.Name,
			Loose: kind == "any",
			JSON:  kind == "json",
			Flag:  kind == "boolean",
			Cell:  cellTypes[kind],
		}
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
	return slices.DeleteFunc(paths, func(path string) bool { return jsonpath.Split(path) == nil })
}

// Reads lists the top-level members that the check of the chain reads. One may occur several times.
func (r *Recipe) Reads() (names []string) {
	for _, path := range r.paths() {
		names = append(names, jsonpath.Split(path)[0])
	}
	return names
}

func (b *describer) assignRoles() {
	for _, path := range b.Erasable {
		if path != jsonpath.Others {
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
	if slices.Contains(b.Erasable, jsonpath.Others) {
		b.root.Group = field.GroupNotes
	}
}

// hashCopies lists the places where a hashed object leaves out a member with the hash's own name.
func (r *Recipe) hashCopies() (paths []string) {
	name := jsonpath.Last(r.Hash.Field)
	for _, form := range r.Hash.forms() {
		for p := range form.all() {
			if path := jsonpath.Join(p.Record, name); slices.Contains(p.Without, name) && path != r.Hash.Field {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var schemaTypes = map[string]string{"text": "string", "integer": "integer", "number": "number", "boolean": "boolean"}

// schema checks the declared types. Those of an inferred recipe are guesses, and bind no record.
func (r *Recipe) schema() *schema.Schema {
	properties := map[string]any{}
	for _, f := range r.Fields {
		kind := schemaTypes[f.Kind()]
		switch {
		case r.Inferred || kind == "":
		case f.Name == r.Order && kind == "integer":
			properties[f.Name] = map[string]any{"type": []string{kind, "string"}, "pattern": "^[0-9]+$"}
		case f.Name == r.Link && slices.ContainsFunc(r.Genesis, isNumber):
			properties[f.Name] = map[string]any{"type": []string{kind, "number", "null"}}
		default:
			properties[f.Name] = map[string]any{"type": []string{kind, "null"}}
		}
	}
	// Whatever the fields are called, this is a valid schema.
	object := asValue(map[string]any{"type": "object", "properties": properties})
	compiled, _ := schema.Compile(formats.AppendJSON(nil, &object))
	return compiled
}

func isNumber(text string) bool {
	_, ok := formats.ParseNumber([]byte(text))
	return ok
}
