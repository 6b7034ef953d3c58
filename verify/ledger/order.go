package ledger

import (
	"cmp"
	"slices"

	"ledgerproof/verify/finding"
)

// Arrange puts the records in chain order: part by part, as Parts lists them
// now, and by sequence number if the writer asks for that. Ties keep file order.
func (c *Chain) Arrange() {
	arranged, last := true, int64(0)
	for index := range c.read {
		e := c.entries.Filled(index)
		if !e.Has(HasSeq) {
			e.Seq = last // it stays beside its neighbour
		}
		arranged = arranged && !e.Has(Skipped) && (!c.BySequence || index == 0 || e.Seq >= last)
		last = e.Seq
	}
	arranged = arranged && !slices.ContainsFunc(c.Parts, c.runsBackwards)
	if arranged && slices.IsSortedFunc(c.Parts, func(a, b *Part) int { return a.First - b.First }) {
		return
	}
	order := make([]uint32, 0, c.read)
	for _, part := range c.Parts {
		start := len(order)
		for index := part.First; index < part.First+part.Count; index++ {
			if !c.entries.At(index).Has(Skipped) {
				order = append(order, uint32(index))
			}
		}
		if c.BySequence {
			slices.SortFunc(order[start:], func(a, b uint32) int {
				return cmp.Or(cmp.Compare(c.entries.At(int(a)).Seq, c.entries.At(int(b)).Seq), cmp.Compare(a, b))
			})
		} else if c.runsBackwards(part) {
			slices.Reverse(order[start:])
			c.Report(0, finding.NewestFirst, "The file lists the newest record first. It was read from its end.")
		}
	}
	c.setOrder(order)
}

func (c *Chain) setOrder(order []uint32) {
	c.order, c.positions = order, make([]uint32, c.read)
	for i, index := range order {
		c.positions[index] = uint32(i + 1)
	}
}

// runsBackwards reports whether nearly all neighbours stand the wrong way round, by their numbers or their links.
func (c *Chain) runsBackwards(part *Part) bool {
	forwards, backwards := 0, 0
	for index := part.First + 1; index < part.First+part.Count && !c.BySequence; index++ {
		switch before, e := c.entries.Filled(index-1), c.entries.Filled(index); {
		case e.Link == before.Hash && e.Link != 0, e.Has(HasSeq) && e.Seq > before.Seq:
			forwards++
		case before.Link == e.Hash && e.Hash != 0, e.Has(HasSeq) && e.Seq < before.Seq:
			backwards++
		}
	}
	return backwards > 3*forwards
}
