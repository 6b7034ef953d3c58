package ledger

import (
	"hash/maphash"

	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
)

// ReportRepeats reports each record whose Entry.ID an earlier one has.
// identity returns the text that the tag was made from: among ten million
// records two tags may agree by chance, so the texts have the last word.
func (c *Chain) ReportRepeats(what string, identity func(*Row) []byte) error {
	suspects := c.sharingTags()
	if len(suspects) == 0 {
		return nil
	}
	second, otherSeed := new(compact.Column[uint64]), maphash.MakeSeed()
	err := c.Revisit(func(position int) bool { return suspects[c.At(position).ID] }, func() Visitor {
		return Visitor{Row: func(row *Row, _ *Entry) { *second.At(row.Position) = maphash.Bytes(otherSeed, identity(row)) }}
	})
	first := map[[2]uint64]int{}
	for position := 1; position <= c.Len(); position++ {
		if tag := c.At(position).ID; suspects[tag] {
			key := [2]uint64{uint64(tag), *second.At(position)}
			if first[key] == 0 {
				first[key] = position
			} else {
				c.Report(position, finding.DuplicateRecord, "The record at position %d has the same %s.", first[key], what)
			}
		}
	}
	return err
}

// sharingTags returns the ID tags that several records have. Two bit sets
// clear most records, which is far quicker and smaller than a map of them all.
func (c *Chain) sharingTags() map[compact.Tag]bool {
	type word struct{ once, twice uint32 }
	words := make([]word, c.read/3+1)
	locate := func(tag compact.Tag) (*word, uint32) {
		return &words[uint64(tag>>32)*uint64(len(words))>>32], 1 << (tag & 31)
	}
	for page := range c.entries.Pages(c.read) {
		for i := range page {
			w, bit := locate(page[i].ID)
			w.twice |= w.once & bit
			w.once |= bit
		}
	}
	candidates := make([]compact.Tag, 0, c.read/10) // about as many as share a bit by chance
	for page := range c.entries.Pages(c.read) {
		for i := range page {
			if w, bit := locate(page[i].ID); w.twice&bit != 0 && page[i].ID != 0 {
				candidates = append(candidates, page[i].ID)
			}
		}
	}
	shared, lookup := map[compact.Tag]bool{}, compact.NewLookup(len(candidates), func(i int) compact.Tag { return candidates[i-1] })
	for i, tag := range candidates {
		if lookup.First(tag) != i+1 {
			shared[tag] = true
		}
	}
	return shared
}
