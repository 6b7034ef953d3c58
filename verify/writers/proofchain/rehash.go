package proofchain

import (
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
)

// Rehash signs each erased envelope again, with the key that its signature
// held under. The links are hashes of run events, and stay as they are.
func (c *checker) Rehash(erasure rechain.Erasure) (func(*ledger.Row), error) {
	s := &signer{keys: hashing.NewKeyring(c.keys)}
	return func(row *ledger.Row) {
		if c.AtIndex(row.Index).Status() != ledger.Matches {
			erasure.Erase(row)
			return
		}
		matches := func() bool {
			calls := reorderable(row)
			return s.matches(row) ||
				len(calls) > 1 && len(calls) <= maxReordered && anyOrder(calls, func() bool { return s.matches(row) })
		}
		row.AsHashed(matches, func() {
			if erasure.Erase(row) {
				s.body = appendBody(s.body[:0], row)
				row.Replace(row.Fields[signature], s.keys.Sign(s.body).Value())
			}
		})
	}, nil
}
