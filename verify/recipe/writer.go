package recipe

import (
	"bytes"
	"embed"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Writer is the writer that a recipe describes.
type Writer struct {
	recipe      *Recipe
	description func() *ledger.Description
	unconfirmed bool
}

// Unconfirmed returns the writer for a recipe that the user did not give, and that so cannot allow any first link.
func (w *Writer) Unconfirmed() *Writer {
	return &Writer{recipe: w.recipe, description: w.description, unconfirmed: true}
}

func newWriter(r *Recipe) *Writer {
	w := &Writer{recipe: r}
	w.description = sync.OnceValue(func() *ledger.Description {
		d := describe(r)
		if r.Hash.Field == "" {
			hashers := sync.Pool{New: func() any { return newHasher(&r.Hash, d, r.Link, nil) }}
			d.Hash = func(row *ledger.Row) []byte {
				h := hashers.Get().(*hasher)
				defer hashers.Put(h)
				return bytes.Clone(h.compute(subject{row, row.Role(field.RoleLink)}))
			}
		}
		return d
	})
	return w
}

//go:embed builtin/*.json
var builtinFiles embed.FS

// Builtin lists the built-in recipes by name.
var Builtin = sync.OnceValue(func() (writers []*Writer) {
	// The tests hold these files to the schema, which spares each run that time.
	files, _ := builtinFiles.ReadDir("builtin")
	for _, file := range files {
		text, _ := builtinFiles.ReadFile("builtin/" + file.Name())
		r := new(Recipe)
		if err := json.Unmarshal(text, r); err != nil {
			panic(err)
		}
		writers = append(writers, newWriter(r))
	}
	return writers
})

// Name returns the recipe's name.
func (w *Writer) Name() string { return w.recipe.Name }

// Describe returns the description.
func (w *Writer) Describe() *ledger.Description { return w.description() }

// Records names the table or array that the writer keeps its records in, or is empty.
func (w *Writer) Records() string { return w.recipe.Records }

// Complete reports whether the recipe says how to recompute the hash.
func (w *Writer) Complete() bool { return w.recipe.Hash.Preimage != nil }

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
		needed, optional[f.Name] = append(needed, f.Name), f.optional()
	}
	for _, path := range r.paths() {
		needed = append(needed, splitPath(path)[0])
	}
	slices.Sort(needed)
	needed = slices.DeleteFunc(slices.Compact(needed), func(name string) bool { return optional[name] })
	anchor := r.Hash.Field
	if anchor == "" {
		anchor = r.Link
	} else if len(needed) > 3 {
		needed = slices.DeleteFunc(needed, func(name string) bool { return name == r.Link }) // the order can supply it
	}
	if hasAnchor := ledger.CountNames(t, sample, splitPath(anchor)[0]); hasAnchor == 0 || len(needed) == 0 {
		return float64(hasAnchor)
	}
	return float64(ledger.CountNames(t, sample, needed...)) / float64(len(needed))
}

// sampleRows reads the first records of a table by a description.
func sampleRows(t *formats.Table, d *ledger.Description, count int) ([]*ledger.Row, error) {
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
	rows, err := sampleRows(t, d, count)
	h := newHasher(&r.Hash, d, r.Link, keys)
	if len(rows) == 0 || !h.ready() {
		return 0, err
	}
	holding := 0
	for i, row := range rows {
		// The export may be in either order.
		neighbours := rows[max(i-1, 0):min(i+2, len(rows))]
		if h.holds(r.stored(row)) || slices.ContainsFunc(neighbours, func(other *ledger.Row) bool {
			if r.Hash.Field == "" {
				// An export may have respelled the line, which is then rebuilt as the writer spells it.
				rebuilt := *row
				rebuilt.Record = &formats.Record{Value: row.Value}
				link := other.Role(field.RoleLink)
				return h.gives(r.stored(row), link) || h.gives(r.stored(&rebuilt), link)
			}
			return h.holds(subject{row, other.Role(field.RoleHash)})
		}) {
			holding++
		}
	}
	return float64(holding) / float64(len(rows)), err
}

// stored pairs a record with the link that it stores.
func (r *Recipe) stored(row *ledger.Row) subject { return r.linked(row, row.Role(field.RoleLink)) }

func (r *Recipe) linked(row *ledger.Row, link *formats.Value) subject {
	if r.EmptyLink != "" && link.Empty() {
		link = new(formats.Text(r.EmptyLink))
	}
	return subject{row, link}
}

// Keyed reports whether the chain's hash needs a key.
func (w *Writer) Keyed() bool { return w.recipe.Hash.keyed() }
