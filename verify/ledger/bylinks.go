package ledger

import (
	"ledgerproof/internal/compact"
)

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
