package rules

import (
	"hash/maphash"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// ReportRepeats reports each record whose id an earlier one has. Among ten million
// records two tags may agree by chance, so the ids themselves have the last word.
func ReportRepeats(c *ledger.Chain, what string) error {
	suspects := sharingTags(c)
	if len(suspects) == 0 {
		return nil
	}
	second, otherSeed := new(compact.Column[uint64]), maphash.MakeSeed()
	err := c.Revisit(func(position int) bool { return suspects[c.At(position).ID] }, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			*second.At(row.Position) = maphash.Bytes(otherSeed, row.Role(field.RoleID).Text)
		}}
	})
	first := map[[2]uint64]int{}
	for position := 1; position <= c.Len(); position++ {
		if tag := c.At(position).ID; suspects[tag] {
			key := [2]uint64{uint64(tag), *second.At(position)}
			if first[key] == 0 {
				first[key] = position
			} else {
				c.Report(position, finding.DuplicateRecord, "The record at position %d has the same %s.",
					first[key], what)
			}
		}
	}
	return err
}

// sharingTags returns the ID tags that several records have. Two bit sets
// clear most records, which is far quicker and smaller than a map of them all.
func sharingTags(c *ledger.Chain) map[compact.Tag]bool {
	type word struct{ once, twice uint32 }
	words := make([]word, c.Len()/3+1)
	locate := func(tag compact.Tag) (*word, uint32) {
		return &words[uint64(tag>>32)*uint64(len(words))>>32], 1 << (tag & 31)
	}
	for position := 1; position <= c.Len(); position++ {
		w, bit := locate(c.At(position).ID)
		w.twice |= w.once & bit
		w.once |= bit
	}
	candidates := make([]compact.Tag, 0, c.Len()/10) // about as many as share a bit by chance
	for position := 1; position <= c.Len(); position++ {
		id := c.At(position).ID
		if w, bit := locate(id); w.twice&bit != 0 && id != 0 {
			candidates = append(candidates, id)
		}
	}
	shared, lookup := map[compact.Tag]bool{},
		compact.NewLookup(len(candidates), func(i int) compact.Tag { return candidates[i-1] })
	for i, tag := range candidates {
		if lookup.First(tag) != i+1 {
			shared[tag] = true
		}
	}
	return shared
}
