package recipe

import (
	"bytes"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// sampleSize is how many records the guesses rest on.
const sampleSize = 256

// mostMembers bounds the members of one object that inference looks at.
const mostMembers = 64

// view is one way to read the types that a container has lost, and the first records read that way.
type view struct {
	cost   int
	fields Fields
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
	for _, r := range []reading{{0, true, true, nil}, {0, false, true, nil}, {1, true, true, flagNames}, {2, false, true, flagNames},
		{3, true, true, anyName}, {3, false, true, anyName}, {2, true, false, nil}, {1, false, false, nil}} {
		v := &view{cost: r.cost}
		for _, name := range members {
			v.fields = append(v.fields, Field{name, r.typeOf(name, objects, t)})
		}
		if slices.ContainsFunc(views, func(other *view) bool { return slices.Equal(other.fields, v.fields) }) {
			continue
		}
		v.d = describe(&Recipe{Inferred: true, Fields: v.fields})
		if v.rows, err = sampleRows(t, v.d, sampleSize); err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	return views, nil
}

var anyName = namesLike(``)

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
				all, next = slices.Insert(all, next, name), next+1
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
	flags names
}

// typeOf returns the type that nearly all of a member's values have, since one may be edited.
func (r reading) typeOf(name string, records []*formats.Value, t *formats.Table) string {
	counts, total, bits := map[string]int{}, 0, 0
	for _, record := range records {
		if v := record.Get(name); !v.Empty() {
			counts[r.typeOfValue(v, t.Traits().Tabular && !t.Traits().WholeTables)]++
			if total++; string(v.Text) == "0" || string(v.Text) == "1" {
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
	if kind == "number" && bits == total && t.Columns != nil && r.flags != nil && r.flags.has(name) {
		kind = "boolean"
	}
	if records[0].Get(name).Missing() {
		kind += "?"
	}
	return kind
}

func (r reading) typeOfValue(v *formats.Value, cell bool) string {
	if v.Kind != formats.String {
		return map[formats.Kind]string{formats.Number: "number", formats.Bool: "boolean", formats.Object: "json", formats.Array: "json"}[v.Kind]
	}
	_, isNumber := formats.ParseNumber(v.Text)
	switch {
	case r.parseJSON && (v.Text[0] == '{' || v.Text[0] == '['):
		if _, err := new(formats.Parser).Parse(bytes.Clone(v.Text)); err == nil {
			return "json"
		}
	case cell && r.typeCells && isNumber && len(v.Text) < 32:
		return "number"
	case cell && r.typeCells && (bytes.EqualFold(v.Text, []byte("true")) || bytes.EqualFold(v.Text, []byte("false"))):
		return "boolean"
	}
	return "text"
}

// column is the value at one path in each sampled record.
type column struct {
	path   string
	values []*formats.Value
	// digest is the form of its values, if most look like digests and differ.
	digest *Hash
	size   int // of those digests, in bytes
}

func (v *view) column(path string) *column {
	c, names := &column{path: path}, splitPath(path)
	for _, row := range v.rows {
		c.values = append(c.values, lookUp(&row.Value, names))
	}
	return c
}

// members returns a column for each member of the objects at a path.
func (v *view) members(path string) (columns []*column) {
	for _, name := range memberNames(v.column(path).values) {
		columns = append(columns, v.column(memberPath(path, name)))
	}
	return columns
}

// columns lists the members at every depth that may matter, the shallow ones first.
func (v *view) columns() []*column {
	const deepest, most = 3, 400
	columns := v.members(wholeRecord)
	for i := 0; i < len(columns); i++ {
		c := columns[i]
		if c.findDigests(); len(splitPath(c.path)) < deepest && len(columns) < most && c.mostly(formats.Object) {
			columns = append(columns, v.members(c.path)...)
		}
	}
	return columns
}

func (c *column) count(test func(*formats.Value) bool) (count int) {
	for _, v := range c.values {
		if test(v) {
			count++
		}
	}
	return count
}

func (c *column) mostly(kind formats.Kind) bool {
	return 2*c.count(func(v *formats.Value) bool { return v.Kind == kind }) > len(c.values)
}

// places maps each text to the first record that has it.
func (c *column) places() map[string]int {
	places := map[string]int{}
	for i, v := range slices.Backward(c.values) {
		if len(v.Text) > 0 {
			places[string(v.Text)] = i
		}
	}
	return places
}

// unique allows for a record that occurs twice, and for a header.
func (c *column) unique() bool { return len(c.places()) >= len(c.values)-min(2, len(c.values)/4) }

func (c *column) findDigests() {
	places, most := c.places(), 0
	for _, v := range c.values[:min(len(c.values), 8)] {
		form, raw := readDigest(v.Text)
		if raw == nil || v.Kind != formats.String {
			continue
		}
		// One digest may read alike in several encodings, so the others decide.
		for _, e := range encodings {
			count := 0
			for text := range places {
				if body, found := strings.CutPrefix(text, form.Prefix); found && len(e.read(body)) == len(raw) {
					count++
				}
			}
			if count > most && 3*(count+1) >= len(c.values) {
				most, c.size, c.digest = count, len(raw), &Hash{Field: c.path, Prefix: form.Prefix, Encoding: e.name, Length: form.Length}
			}
		}
	}
	if c.digest != nil && c.digest.Encoding == "hex" {
		c.digest.Encoding = ""
	}
}
