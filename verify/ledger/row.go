package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// Row is a record read by a description: flags are booleans, JSON in text is
// parsed, and the writer's own storage forms are undone. A worker gets the
// same Row again for its next record.
type Row struct {
	*formats.Record
	Description *Description
	Table       *formats.Table
	// Index counts the ledger's records in file order, from 0.
	Index int
	// Position counts them in chain order, from 1. It is 0 in the first pass.
	Position int
	// Fields has a value for each of Description.Fields; formats.None if absent.
	Fields []*formats.Value
	// Others are the members that the description does not list.
	Others []*formats.Value
	// Buffer is for Description.Decode, whose garbage would otherwise double the memory of a large check.
	Buffer bytes.Buffer

	base     int
	order    []int // the field at each place in the last record, which the next will repeat
	tabular  bool  // and is sure to
	roles    [field.RoleCount]int
	replaced []replacement
	decoded  int // how many of those Load made
	parser   formats.Parser
	entry    *Entry // in the first pass
	repairs  repairs
	findings []finding.Finding
	err      error
}

type replacement struct {
	place  *formats.Value
	stored formats.Value
}

// NewRow makes a row for the records of a table.
func NewRow(d *Description, t *formats.Table) *Row {
	r := &Row{Description: d, Table: t, Fields: make([]*formats.Value, len(d.Fields))}
	for role, path := range d.roles {
		r.roles[role] = -1
		if path != nil {
			r.roles[role] = d.index[path[0]]
		}
	}
	return r
}

// Load decodes a record, in place.
func (r *Row) Load(record *formats.Record) {
	r.Record, r.Others, r.replaced = record, r.Others[:0], r.replaced[:0]
	r.parser.Reset()
	r.repairs.excused = nil
	for i := range r.Fields {
		r.Fields[i] = formats.None
	}
	fields := r.Description.Fields
	for place := range record.Items {
		member := &record.Items[place]
		if place == len(r.order) {
			r.order = append(r.order, -1)
		}
		i := r.order[place]
		if i < 0 || !r.tabular && fields[i].Name != string(member.Name) {
			i = r.Description.Index(string(member.Name))
			r.order[place] = i
		}
		if i < 0 {
			r.Others = append(r.Others, member)
			continue
		}
		r.Fields[i] = member
		if fields[i].Flag && member.Kind != formats.Bool {
			r.decodeFlag(member)
		} else if fields[i].JSON && member.Kind == formats.String &&
			(!r.Description.NativeJSON || r.Table.Columns != nil) {
			r.decodeJSON(member)
		}
	}
	if r.Description.Decode != nil {
		r.Description.Decode(r)
	}
	r.decoded = len(r.replaced)
}

// decodeFlag leaves any other spelling for the schema to report.
func (r *Row) decodeFlag(v *formats.Value) {
	if v.Kind != formats.Number && v.Kind != formats.String {
		return
	}
	switch string(v.Text) {
	case "0", "0.0", "f", "false", "False", "FALSE":
		r.Replace(v, formats.Boolean(false))
	case "1", "1.0", "t", "true", "True", "TRUE":
		r.Replace(v, formats.Boolean(true))
	}
}

func (r *Row) decodeJSON(v *formats.Value) {
	if parsed, ok := r.ParseJSON(v.Text); ok && (parsed.Kind == formats.Object || parsed.Kind == formats.Array) {
		r.Replace(v, parsed)
		if r.Repeated == nil {
			r.Repeated = r.parser.Repeated
		}
	}
}

// ParseJSON parses text that a field holds. The value lasts as long as the row's.
func (r *Row) ParseJSON(text []byte) (formats.Value, bool) {
	v, err := r.parser.Parse(text)
	if errors.Is(err, formats.ErrLimit) {
		r.Abort(err)
	}
	return v, err == nil
}

// IsJSON reports whether text that a field holds is JSON.
func (r *Row) IsJSON(text []byte) bool {
	err := r.parser.Valid(text)
	if err != nil && errors.Is(err, formats.ErrLimit) {
		r.Abort(err)
	}
	return err == nil
}

// Replace changes a value of the record until Restore. It does nothing to an absent one.
func (r *Row) Replace(place *formats.Value, v formats.Value) {
	if place != formats.None {
		r.replaced = append(r.replaced, replacement{place: place})
		r.replaced[len(r.replaced)-1].stored = *place
		place.Kind, place.Text, place.Items = v.Kind, v.Text, v.Items
	}
}

// Mark returns a point that Restore can go back to.
func (r *Row) Mark() int { return len(r.replaced) }

// Restore undoes the replacements since a mark. Restore(0) gives the record as it is stored.
func (r *Row) Restore(mark int) {
	for i := len(r.replaced) - 1; i >= mark; i-- {
		*r.replaced[i].place = r.replaced[i].stored
	}
	r.replaced = r.replaced[:mark]
}

// AsStored runs a function while the record is as it is stored.
func (r *Row) AsStored(run func()) { r.asAt(0, run) }

// AsLoaded runs a function while the record is as Load left it.
func (r *Row) AsLoaded(run func()) { r.asAt(r.decoded, run) }

func (r *Row) asAt(mark int, run func()) {
	swap := func(i int) { *r.replaced[i].place, r.replaced[i].stored = r.replaced[i].stored, *r.replaced[i].place }
	for i := len(r.replaced) - 1; i >= mark; i-- {
		swap(i)
	}
	run()
	for i := mark; i < len(r.replaced); i++ {
		swap(i)
	}
}

// Hash returns the hash that the next record links to.
func (r *Row) Hash() []byte {
	if r.Description.Hash != nil {
		return r.Description.Hash(r)
	}
	return r.Role(field.RoleHash).Text
}

// Stored returns a value of the record as it was before any replacement.
func (r *Row) Stored(place *formats.Value) *formats.Value {
	for i := range r.replaced {
		if r.replaced[i].place == place {
			return &r.replaced[i].stored
		}
	}
	return place
}

// Role returns the value with the role, or formats.None.
func (r *Row) Role(role field.Role) *formats.Value {
	if r.roles[role] < 0 {
		return formats.None
	}
	v := r.Fields[r.roles[role]]
	for _, name := range r.Description.roles[role][1:] {
		v = v.Get(name)
	}
	return v
}

// Report adds a finding about this record. The result is valid until the next call.
func (r *Row) Report(code finding.Code, format string, args ...any) *finding.Finding {
	if len(args) > 0 {
		format = fmt.Sprintf(format, args...)
	}
	r.findings = append(r.findings,
		finding.Finding{Code: code, Message: format, Record: r.ID(), Place: r.Place()}.About(r.Index))
	return &r.findings[len(r.findings)-1]
}

// Mismatch reports that a stored hash is not the recomputed one.
func (r *Row) Mismatch(code finding.Code, stored *formats.Value, recomputed []byte) {
	name := cmp.Or(string(stored.Name), "The missing hash")
	f := r.Report(code, "%s does not match the record.", name)
	f.Field, f.Stored, f.Recomputed = string(stored.Name), field.Digest(stored), string(recomputed)
}

// Abort ends the pass with an error about this record.
func (r *Row) Abort(err error) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %w", r.Place(), err)
	}
}
