package flightrecorder

import (
	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// Rehash recomputes each of a row's two hashes if it held, and keeps every
// link on the row that it led to, so that forks and restarts stay what they are.
func (c *checker) Rehash(erasure ledger.Erasure) (func(*ledger.Row), error) {
	j, h := &judge{checker: c, parents: c.ByHash()}, new(hasher)
	return c.Rechain(j.parent, func(row *ledger.Row, e *ledger.Entry, link []byte) (hash []byte) {
		f := row.Fields
		var entryHeld, contentHeld bool
		holds := func() bool {
			entryHeld, contentHeld = h.entryHolds(row), h.contentHolds(row)
			return !e.Has(ledger.Holds) || entryHeld && (contentHeld || e.Has(noContentHash))
		}
		row.AsHashed(holds, func() {
			erased := erasure.Erase(row)
			if link != nil {
				row.Replace(f[previousHash], formats.Text(string(link)))
			}
			if entryHeld && !h.entryHolds(row) {
				row.Replace(f[entryHash], h.entry(row, f[previousHash].Text).Value())
				hash = f[entryHash].Text
			}
			if erased && contentHeld && !h.contentHolds(row) {
				row.Replace(f[contentHash], h.content(row, h.milliseconds(row)).Value())
			}
		})
		return hash
	})
}
