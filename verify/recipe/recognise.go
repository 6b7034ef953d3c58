package recipe

import (
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/jsonpath"
)

// Recognise asks for the hash and for three quarters of the fields that are not optional.
func (w *Writer) Recognise(t *formats.Table, sample []formats.Record) bool {
	return w.FieldsFound(t, sample) >= 0.75
}

// FieldsFound returns the share of the needed fields that a table has; 0 if it lacks the hash.
func (w *Writer) FieldsFound(t *formats.Table, sample []formats.Record) float64 {
	r := w.recipe
	var needed []string
	optional := map[string]bool{}
	for _, f := range r.Fields {
		needed = append(needed, f.Name)
		optional[f.Name] = f.optional()
	}
	needed = append(needed, r.Reads()...)
	slices.Sort(needed)
	needed = slices.DeleteFunc(slices.Compact(needed), func(name string) bool { return optional[name] })
	anchor := r.Hash.Field
	if anchor == "" {
		anchor = r.Link
	} else if len(needed) > 3 {
		needed = slices.DeleteFunc(needed, func(name string) bool { return name == r.Link }) // the order can supply it
	}
	if hasAnchor := ledger.CountNames(t, sample, jsonpath.Split(anchor)[0]); hasAnchor == 0 || len(needed) == 0 {
		return float64(hasAnchor)
	}
	return float64(ledger.CountNames(t, sample, needed...)) / float64(len(needed))
}

// SampleRows reads the first records of a table by a description.
func SampleRows(t *formats.Table, d *ledger.Description, count int) ([]*ledger.Row, error) {
	defer t.Borrow(d.Columns())()
	sample, err := t.Sample(count)
	rows := make([]*ledger.Row, len(sample))
	for i := range sample {
		rows[i] = ledger.NewRow(d, t)
		rows[i].Index = i
		rows[i].Load(&sample[i])
	}
	return rows, err
}

// Fit returns the share of a table's first records whose hash the recipe reproduces.
func (w *Writer) Fit(t *formats.Table, keys [][]byte) (float64, error) {
	const count = 32
	r, d := w.recipe, w.Describe()
	rows, err := SampleRows(t, d, count)
	h := r.Hasher(d, keys)
	if len(rows) == 0 || !h.ready() {
		return 0, err
	}
	matching := 0
	for i, row := range rows {
		// The export may be in either order.
		neighbours := rows[max(i-1, 0):min(i+2, len(rows))]
		chained := func(other *ledger.Row) bool { return r.matchesBeside(h, row, other) }
		if h.matchesStored(r.stored(row)) || slices.ContainsFunc(neighbours, chained) {
			matching++
		}
	}
	return float64(matching) / float64(len(rows)), err
}

// matchesBeside reports whether a record matches once a neighbour supplies the hash or link that it does not store.
func (r *Recipe) matchesBeside(h *Hasher, row, other *ledger.Row) bool {
	if r.Hash.Field != "" {
		return h.matchesStored(Subject{row, other.Role(field.RoleHash)})
	}
	// An export may have respelled the line, which is then rebuilt as the writer spells it.
	rebuilt := *row
	rebuilt.Record = &formats.Record{Value: row.Value}
	link := other.Role(field.RoleLink)
	return h.MatchesAnyEmpty(r.stored(row), link) || h.MatchesAnyEmpty(r.stored(&rebuilt), link)
}
