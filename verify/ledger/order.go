package ledger

import (
	"cmp"
	"slices"

	"ledgerproof/internal/compact"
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

// ArrangeByLinks takes the order from the links if they form one line through
// all the records, and the file has them otherwise. It reports whether it did.
func (c *Chain) ArrangeByLinks() bool {
	straight := true
	for position := 2; straight && position <= c.Len(); position++ {
		straight = c.At(position).Link == c.At(position-1).Hash
	}
	if straight {
		return false
	}
	byHash := c.ByHash()
	byLink := compact.NewLookup(c.Len(), func(position int) compact.Tag { return c.At(position).Link })
	first := 1
	for first <= c.Len() && byHash.First(c.At(first).Link) != 0 {
		first++
	}
	var order []uint32
	for at := first; at != 0 && at <= c.Len() && len(order) <= c.Len(); at = byLink.First(c.At(at).Hash) {
		order = append(order, uint32(c.Index(at)))
	}
	if len(order) != c.Len() {
		return false
	}
	c.setOrder(order)
	return true
}
