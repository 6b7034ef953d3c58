package ledger

import (
	"bytes"
	"slices"

	"ledgerproof/formats"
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

// AsHashed runs change while the row has the repairs, if any, with which holds
// succeeds. A repaired cell that change leaves alone is then put back: the
// doubt that it raised must stay.
func (r *Row) AsHashed(holds func() bool, change func()) {
	mark := r.Mark()
	if !holds() && !r.RepairSilently(holds) {
		holds() // callers keep what the last call computed
	}
	repairs := r.Mark()
	change()
	later := r.replaced[repairs:]
	for _, repair := range r.replaced[mark:repairs] {
		// An object stays in its hashed order, as the changes inside it would go with that.
		if repair.stored.Kind != formats.Object && !slices.ContainsFunc(later, func(other replacement) bool { return other.place == repair.place }) {
			r.Replace(repair.place, repair.stored)
		}
	}
}
