package verify

import (
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// HashStatus says what came of recomputing one record's hashes.
type HashStatus int

// Only HashMatches lets anything say that a record holds.
const (
	HashNotRecomputed HashStatus = iota
	HashMatches
	HashMatchesInPart
	HashDiffers
)

// HashStatusOf reads the status of a checked record.
func HashStatusOf(e *ledger.Entry) HashStatus {
	switch {
	case e.Has(ledger.HoldsInPart):
		return HashMatchesInPart
	case e.Has(ledger.Mismatched):
		return HashDiffers
	case e.Has(ledger.Holds):
		return HashMatches
	}
	return HashNotRecomputed
}

// String words the status.
func (s HashStatus) String() string {
	return [...]string{"not recomputed", "matches", "matches in part", "differs"}[s]
}

// markFurtherHashes is for recipes with several hashes, whose Holds speaks of the chain's own hash alone.
// That another one is unconfirmed shows only in the findings.
func (r *run) markFurtherHashes() {
	if r.Description.Recipe == "" || r.countProcedures(recomputesHashes) < 2 {
		return
	}
	inAll := r.Total(finding.KeyMissing, finding.NoHashHolds, finding.RecipeUnknown, finding.ColumnMissing) > 0
	if !inAll && r.Total(finding.HashMismatch, finding.SignatureMismatch, finding.HashMissing) == 0 {
		return
	}
	for position := 1; position <= r.Len(); position++ {
		e, index := r.At(position), r.Index(position)
		named := r.Names(finding.HashMismatch, index) || r.Names(finding.SignatureMismatch, index) ||
			r.Names(finding.HashMissing, index)
		e.Set(ledger.HoldsInPart, e.Has(ledger.Holds) && (inAll || named))
	}
}
