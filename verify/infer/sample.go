package infer

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// sampleSize is how many records the guesses rest on.
const sampleSize = 256

// mostMembers bounds the members of one object that inference looks at.
const mostMembers = 64

// view is one way to read the types that a container has lost, and the first records read that way.
type view struct {
	cost   int
	fields recipe.Fields
	d      *ledger.Description
	rows   []*ledger.Row
}

// viewsOf returns the readings of a table that differ. The first parses the most.
func viewsOf(t *formats.Table) ([]*view, error) {
	sample, err := t.Sample(sampleSize)
	if len(sample) == 0 {
		return nil, err
	}
	var objects []*formats.Value
	for i := range sample {
		objects = append(objects, &sample[i].Value)
	}
	var views []*view
	members := memberNames(objects)
	for _, r := range readings {
		v := &view{cost: r.cost}
		for _, name := range members {
			v.fields = append(v.fields, recipe.Field{Name: name, Type: r.typeOf(name, objects, t)})
		}
		if slices.ContainsFunc(views, func(other *view) bool { return slices.Equal(other.fields, v.fields) }) {
			continue
		}
		v.d = v.describe(recipe.Recipe{})
		if v.rows, err = recipe.SampleRows(t, v.d, sampleSize); err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	return views, nil
}

// describe says what a recipe would cover in records that are read this way.
func (v *view) describe(r recipe.Recipe) *ledger.Description {
	r.Inferred = true
	r.Fields = v.fields
	return r.Describe()
}

// memberNames lists the members of the objects. One that only some have stands where they have it.
func memberNames(objects []*formats.Value) []string {
	var all []string
	for _, object := range objects {
		next := 0
		for i := 0; object.Kind == formats.Object && i < len(object.Items); i++ {
			name := string(object.Items[i].Name)
			if at := slices.Index(all, name); at >= 0 {
				next = at + 1
			} else if len(all) < mostMembers && name != "" {
				all = slices.Insert(all, next, name)
				next++
			}
		}
	}
	return all
}

// reading says what to make of text and of 0 and 1.
type reading struct {
	cost                 int
	parseJSON, typeCells bool
	// flags are the columns of 0 and 1 that stand for booleans.
	flags jsonpath.Names
}

var anyName = jsonpath.NamesLike(``)

var readings = []reading{
	{cost: 0, parseJSON: true, typeCells: true},
	{cost: 0, typeCells: true},
	{cost: 1, parseJSON: true, typeCells: true, flags: flagNames},
	{cost: 2, typeCells: true, flags: flagNames},
	{cost: 3, parseJSON: true, typeCells: true, flags: anyName},
	{cost: 3, typeCells: true, flags: anyName},
	{cost: 2, parseJSON: true},
	{cost: 1},
}

// typeOf returns the type that nearly all of a member's values have, since one may be edited.
func (r reading) typeOf(name string, records []*formats.Value, t *formats.Table) string {
	counts := map[string]int{}
	var total, bits int
	cells := t.Traits().Tabular && !t.Traits().WholeTables || t.Traits().Server && t.Untyped
	for _, record := range records {
		if v := record.Get(name); !v.Empty() {
			counts[r.typeOfValue(v, cells)]++
			total++
			if string(v.Text) == "0" || string(v.Text) == "1" {
				bits++
			}
		}
	}
	kind := "any"
	for _, candidate := range []string{"json", "number", "boolean", "text"} {
		if count := counts[candidate]; kind == "any" && count > 0 && (count == total || count > 1 && count == total-1) {
			kind = candidate
		}
	}
	if kind == "number" && bits == total && t.Columns != nil && r.flags != nil && r.flags.Has(name) {
		kind = "boolean"
	}
	if records[0].Get(name).Missing() {
		kind += "?"
	}
	return kind
}

var typeOfKind = map[formats.Kind]string{
	formats.Number: "number",
	formats.Bool:   "boolean",
	formats.Object: "json",
	formats.Array:  "json",
}

func (r reading) typeOfValue(v *formats.Value, cell bool) string {
	if v.Kind != formats.String {
		return typeOfKind[v.Kind]
	}
	_, isNumber := formats.ParseNumber(v.Text)
	switch {
	case r.parseJSON && (v.Text[0] == '{' || v.Text[0] == '['):
		if _, err := new(formats.Parser).Parse(bytes.Clone(v.Text)); err == nil {
			return "json"
		}
	case cell && r.typeCells && isNumber && len(v.Text) < 32:
		return "number"
	case cell && r.typeCells && (bytes.EqualFold(v.Text, []byte("true")) ||
		bytes.EqualFold(v.Text, []byte("false")) || v.Is("t") || v.Is("f")):
		return "boolean"
	}
	return "text"
}
