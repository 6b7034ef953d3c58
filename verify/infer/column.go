package infer

import (
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/digests"
	"ledgerproof/verify/recipe/jsonpath"
)

// column is the value at one path in each sampled record.
type column struct {
	path   string
	values []*formats.Value
	// digest is the form of its values, if most look like digests and differ.
	digest *recipe.Hash
	size   int // of those digests, in bytes
}

func (v *view) column(path string) *column {
	c := &column{path: path}
	names := jsonpath.Split(path)
	for _, row := range v.rows {
		c.values = append(c.values, jsonpath.LookUp(&row.Value, names))
	}
	return c
}

// members returns a column for each member of the objects at a path.
func (v *view) members(path string) (columns []*column) {
	for _, name := range memberNames(v.column(path).values) {
		columns = append(columns, v.column(jsonpath.Join(path, name)))
	}
	return columns
}

// columns lists the members at every depth that may matter, the shallow ones first.
func (v *view) columns() []*column {
	const deepest, most = 3, 400
	columns := v.members(jsonpath.Root)
	for i := 0; i < len(columns); i++ {
		c := columns[i]
		c.findDigests()
		if len(jsonpath.Split(c.path)) < deepest && len(columns) < most && c.mostly(formats.Object) {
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
	places := c.places()
	most := 0
	for _, v := range c.values[:min(len(c.values), 8)] {
		form, raw := digests.Read(v.Text)
		if raw == nil || v.Kind != formats.String {
			continue
		}
		// One digest may read alike in several encodings, so the others decide.
		for _, e := range digests.Encodings {
			count := 0
			for text := range places {
				if body, found := strings.CutPrefix(text, form.Prefix); found && len(e.Read(body)) == len(raw) {
					count++
				}
			}
			if count > most && 3*(count+1) >= len(c.values) {
				most = count
				c.size = len(raw)
				c.digest = &recipe.Hash{Field: c.path, Prefix: form.Prefix, Encoding: e.Name, Length: form.Length}
			}
		}
	}
	if c.digest != nil && c.digest.Encoding == "hex" {
		c.digest.Encoding = ""
	}
}
