package infer

import (
	"bytes"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// atoms gives the body its style, and writes each field of the site as the body would.
// It returns nothing if the treatment has no effect that a cheaper one lacks.
func (at *site) atoms(body *recipe.Part, t treatment) []atom {
	body.Style = t.style
	if !at.mayMatter(body, t) {
		return nil
	}
	if t.listed {
		for _, c := range at.columns {
			body.NestedKeys = append(body.NestedKeys, jsonpath.Last(c.path))
		}
		isHash := func(name string) bool { return name == jsonpath.Last(at.Hash.Field) }
		body.NestedKeys = slices.DeleteFunc(body.NestedKeys, isHash)
		slices.Sort(body.NestedKeys)
	}
	var atoms []atom
	add := func(p *recipe.Part, usual bool, flip int) {
		if t.recased && p.Field != recipe.LinkField {
			p.Name = otherCase(p.MemberName())
		}
		if text, there := at.writeInside(body, p); there {
			atoms = append(atoms, atom{p, text, usual, flip, true})
		}
	}
	hasLink := false
	for _, c := range at.columns {
		p := &recipe.Part{Field: c.path}
		v := at.valueAt(c.path)
		if converts(t.convert, v) {
			p.Convert = t.convert
		}
		switch name := jsonpath.Last(c.path); {
		case c.path == at.Hash.Field || at.isOwnHash(*v):
			if body.Object != nil {
				add(&recipe.Part{Name: name, Text: new("")}, false, 2)
				add(&recipe.Part{Name: name, Field: recipe.NullField}, false, 3)
			}
		case v.Kind == formats.Object && slices.ContainsFunc(v.Items, at.isOwnHash):
			hasLink = hasLink || strings.HasPrefix(at.Link, c.path+".") && body.Object != nil
			add(at.withoutHash(c.path), true, 1)
		case c.path == at.Link:
			hasLink = true
			add(p, true, 0)
		case signatureNames.Has(name):
			add(p, false, 2)
		case storageNames.Has(name), name == "id" && v.Kind == formats.Number, hashNames.Has(name), v.Empty():
			add(p, true, 1)
		case roleNames["time"][0].Has(name), roleNames["tool"][1].Has(name):
			add(p, true, 3)
		default:
			add(p, true, 2)
		}
	}
	switch link := (&recipe.Part{Field: recipe.LinkField, Name: jsonpath.Last(at.Link)}); {
	case hasLink || at.further:
	case at.Link != "":
		add(&recipe.Part{Field: at.Link}, true, 0)
	case body.Object != nil || body.Label != "":
		for _, name := range unstoredLinkNames {
			add(&recipe.Part{Field: recipe.LinkField, Name: name}, false, 1)
		}
	default:
		if converts(t.convert, at.Previous) {
			link.Convert = t.convert
		}
		add(link, true, 0)
	}
	return atoms
}

// withoutHash is the object at a path, less the hash and the signatures in it.
func (at *site) withoutHash(path string) *recipe.Part {
	p := &recipe.Part{Name: jsonpath.Last(path), Record: path}
	for _, member := range at.valueAt(path).Items {
		if name := string(member.Name); signatureNames.Has(name) || at.isOwnHash(member) {
			p.Without = append(p.Without, name)
		}
	}
	return p
}

func (at *site) isOwnHash(v formats.Value) bool { return bytes.Equal(v.Text, at.wanted.Text) }

func (at *site) valueAt(path string) *formats.Value {
	return jsonpath.LookUp(&at.Row.Value, jsonpath.Split(path))
}

// mayMatter spares the writing of atoms that cannot differ from earlier ones.
func (at *site) mayMatter(body *recipe.Part, t treatment) bool {
	var nested, missing, converted, fraction bool
	for _, c := range at.columns {
		v := at.valueAt(c.path)
		nested = nested || v.Kind >= formats.Object
		missing = missing || v.Empty()
		converted = converted || converts(t.convert, v)
		fraction = fraction || v.Kind == formats.Number && !v.PlainInteger()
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
	return v.Kind == formats.String && !bytes.Equal(recipe.Convert(name, v).Text, v.Text)
}

// writeInside returns the bytes of one member of a body, and whether the body has it at all.
func (at *site) writeInside(body, member *recipe.Part) ([]byte, bool) {
	return body.WriteMember(member, at.view.d, at.Link, at.Subject)
}
