package ledger

import (
	"bytes"
	"maps"
	"slices"

	"ledgerproof/formats"
)

// Rehasher is a Checker that can recompute its chain after an erasure. It
// recomputes only the hashes and links that held, so that a doubt stays one.
type Rehasher interface {
	// Rehash is called after Judge, and may read the chain again. The function
	// that it returns turns a freshly loaded row into the row of the copy: it
	// calls Erase, and sets hashes and links with Row.Replace. That function
	// sees every row, one at a time and in file order.
	Rehash(Erasure) (func(*Row), error)
}

// Summariser is a Rehasher whose writer stores heads or roots beside the records.
type Summariser interface {
	// Summaries returns each such value for the chain with these hashes, by position less one.
	// The list has the same length and order for any hashes.
	Summaries(hashes []string) []string
}

// Erasure is what happens to the rows of a copy.
type Erasure struct {
	// Erase redacts a freshly loaded row with Row.Replace, and reports whether
	// it changed anything. It does the same each time, and is for one goroutine.
	Erase func(*Row) bool
	// Text returns the record's text (Record.Raw) as the copy will have it, with all replacements so far.
	Text func(*Row) []byte
}

// Stamp turns a freshly loaded row into the row of the copy. link is the new
// hash of its parent, or nil if that has not changed. It returns the row's own
// new hash, or nil if that has not changed. It is called twice for each row.
type Stamp func(row *Row, e *Entry, link []byte) (hash []byte)

// Rechain is Rehash for a chain in which a record depends on at most one
// other, wherever that is in the file. parent returns its position, or 0.
func (c *Chain) Rechain(parent func(position int) int, stamp Stamp) (func(*Row), error) {
	hashes, early := new(Column[[]byte]), map[int]bool{}
	done, waiting := make([]bool, c.Len()+1), map[int][]*Row{}
	done[0] = true
	link := func(row *Row) []byte {
		if early[row.Position] {
			return nil
		}
		return *hashes.At(parent(row.Position))
	}
	settle := func(ready ...*Row) {
		for len(ready) > 0 {
			row := ready[0]
			if ready = ready[1:]; done[row.Position] {
				continue
			}
			if !done[parent(row.Position)] {
				early[row.Position] = true
			}
			*hashes.At(row.Position), done[row.Position] = bytes.Clone(stamp(row, c.AtIndex(row.Index), link(row))), true
			ready = append(ready, waiting[row.Position]...)
			delete(waiting, row.Position)
		}
	}
	err := c.Each(nil, func(row *Row, _ *Entry) error {
		if p := parent(row.Position); done[p] {
			settle(row)
		} else {
			waiting[p] = append(waiting[p], row.Detach())
		}
		return nil
	})
	// What still waits is a circle of links, which no hashes can hold up.
	for _, p := range slices.Sorted(maps.Keys(waiting)) {
		settle(waiting[p]...)
	}
	return func(row *Row) { stamp(row, c.AtIndex(row.Index), link(row)) }, err
}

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

// Value returns the digest as a string value.
func (h Hex) Value() formats.Value { return formats.Value{Kind: formats.String, Text: h[:]} }
