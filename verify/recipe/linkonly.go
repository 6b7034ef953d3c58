package recipe

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// linkOnlyHashes treats each link as the stored hash of the record before it,
// for a writer that stores no other. It reports whether any matches.
func (c *checker) linkOnlyHashes() (bool, error) {
	byHash := c.ByHash()
	wanted := map[int]compact.Tag{}
	for position := 1; position <= c.Len(); position++ {
		e, parent := c.At(position), c.parent(position)
		if c.follows(position) {
			c.At(parent).Flags |= ownMatches
		} else if target := byHash.First(e.Link); target > 0 {
			c.At(target).Flags |= ownMatches
		} else if parent > 0 && !e.Has(fromGenesis) {
			wanted[parent] = e.Link
		}
	}
	err := c.Revisit(func(position int) bool { return wanted[position] != 0 }, func() ledger.Visitor {
		h := c.hashers()[0]
		return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
			// Without its bytes the record is rebuilt as the writer spells it.
			raw := row.Raw
			row.Raw = nil
			matches := func() bool { return compact.TagOf(h.compute(c.stored(row))) == wanted[row.Position] }
			anyEmpty := func() bool { return matches() || row.Table.Columns != nil && varyEmptyCells(row, matches) }
			if anyEmpty() || row.RepairSilently(anyEmpty) {
				row.Report(finding.ExportAltered,
					"The next link holds only once this record is spelled as the writer spells it.")
				e.Flags |= ownMatches
				e.Hash = wanted[row.Position]
			} else if row.Excuse() {
				e.Hash = wanted[row.Position]
			} else {
				e.Flags |= ownFails
			}
			row.Raw = raw
		}}
	})
	return c.Count(ownMatches) > 0 || len(wanted) == 0, err
}
