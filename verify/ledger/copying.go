package ledger

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

// Detach returns the row as it was loaded, in memory of its own.
func (r *Row) Detach() *Row {
	record := &formats.Record{Raw: bytes.Clone(r.Raw), Offset: r.Offset, Line: r.Line}
	r.AsStored(func() { record.Value = r.Clone() })
	own := NewRow(r.Description, r.Table)
	own.Index, own.Position, own.base = r.Index, r.Position, r.base
	own.Load(record)
	return own
}

// AsHashed runs change while the row has the repairs, if any, with which matches
// succeeds. A repaired cell that change leaves alone is then put back: the
// doubt that it raised must stay.
func (r *Row) AsHashed(matches func() bool, change func()) {
	mark := r.Mark()
	if !matches() && !r.RepairSilently(matches) {
		matches() // callers keep what the last call computed
	}
	repairs := r.Mark()
	change()
	later := r.replaced[repairs:]
	for _, repair := range r.replaced[mark:repairs] {
		// An object stays in its hashed order, as the changes inside it would go with that.
		if repair.stored.Kind != formats.Object && !slices.ContainsFunc(later, func(other replacement) bool {
			return other.place == repair.place
		}) {
			r.Replace(repair.place, repair.stored)
		}
	}
}

// Repaired reports whether a value was replaced since Load, as when a checker
// puts back what a container lost and a hash proves.
func (r *Row) Repaired() bool { return len(r.replaced) > r.decoded }

// Walk visits the whole record, in the largest pieces that one Field describes.
func (r *Row) Walk(visit func(*field.Field, *formats.Value)) {
	for i, f := range r.Description.Fields {
		if r.Fields[i] != formats.None {
			f.Walk(r.Fields[i], visit)
		}
	}
	for _, other := range r.Others {
		visit(&r.Description.Others, other)
	}
}
