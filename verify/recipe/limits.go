package recipe

import (
	"slices"

	"ledgerproof/verify/recipe/jsonpath"
)

func (r *Recipe) limits() []string {
	var limits []string
	add := func(applies bool, limit string) {
		if applies {
			limits = append(limits, limit)
		}
	}
	known := r.Hash.Preimage != nil
	add(r.Inferred && known, "The recipe was inferred from this file. "+
		"A match proves what was hashed, not what should have been: have the vendor confirm it.")
	add(!known, "The chain's hash was not recomputed, so nothing shows that any record is as it was written.")
	add(known && !slices.ContainsFunc(r.hashes(), (*Hash).keyed),
		"There is no key: whoever can write the file can recompute the whole chain, or append to it.")
	add(r.Hash.keyed(), "Whoever holds the key can recompute the whole chain, or append to it.")
	add(r.Hash.Field == "",
		"Only the next record's link holds a record's hash, so an edit to the last record does not show.")
	add(r.AnyGenesis,
		"Any first link is accepted, so records cut from the start show only in the sequence numbers.")
	add(r.ChainPer != "", "There is one chain for each value of "+r.ChainPer+", and no link ties them together: "+
		"the removal of a whole chain does not show in the others.")
	add(known && r.Hash.Preimage.movesText(),
		"Fields are joined without lengths or quotes, so text could move from one into its neighbour.")
	return append(limits, r.Limits...)
}

func (p *Part) movesText() bool {
	fields := 0
	for _, part := range p.Join {
		if jsonpath.Split(part.Field) != nil {
			fields++
		}
	}
	return fields > 1 && p.LengthPrefix == ""
}
