package recipe

import (
	"bytes"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/ledger"
)

// forkReach is how many records back a link that is not stored is looked for.
const forkReach = 4

// settleImplied checks again the records that stage one did not find to match
// with their true parent: the first of each batch, and any that are out of order.
func (c *checker) settleImplied() error {
	unsettled, needed := make([]bool, c.Len()+1), make([]bool, c.Len()+1)
	for position := 1; position <= c.Len(); position++ {
		e, parent := c.At(position), c.parent(position)
		if e.Has(unchained) || e.Has(ownMatches) && parent > 0 && e.Link == c.At(parent).Hash {
			continue
		}
		unsettled[position] = true
		for range forkReach {
			needed[parent] = true
			if parent > 0 {
				parent = c.parent(parent)
			}
		}
	}
	if err := c.keepHashes(func(position int) bool { return needed[position] }); err != nil {
		return err
	}
	return c.Revisit(func(position int) bool { return unsettled[position] }, func() ledger.Visitor {
		all := c.hashers()
		return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
			link, genesis := c.findLink(all[0], row)
			e.Link = compact.TagOf(link.Text)
			e.Set(fromGenesis, genesis)
			c.recompute(all, row, link, e)
			if e.Has(ownMatches) && len(c.Past.Head) > 0 && bytes.Equal(link.Text, c.Past.Head) {
				e.Set(ledger.Joined, true)
			} else if e.Has(ledger.Joined) && c.parent(row.Position) == 0 {
				e.Flags &^= ownFails // its link went with the pruned records, and the seal fixes its fields
			}
		}}
	})
}

// keepHashes reads the stored hashes at the wanted positions into impliedLinks.
func (c *checker) keepHashes(wanted func(position int) bool) error {
	c.impliedLinks = new(compact.Column[[]byte])
	return c.Revisit(wanted, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			*c.impliedLinks.At(row.Position) = bytes.Clone(row.Hash())
		}}
	})
}

// findLink returns the link with which a record matches, or else the one that it should have.
func (c *checker) findLink(h *Hasher, row *ledger.Row) (link *formats.Value, genesis bool) {
	var links []*formats.Value
	for parent := c.parent(row.Position); parent > 0 && len(links) < forkReach; parent = c.parent(parent) {
		links = append(links, text(*c.impliedLinks.At(parent)))
	}
	if len(links) == 0 && len(c.Past.Head) > 0 {
		links = append(links, text(c.Past.Head))
	}
	earlier := len(links)
	links = append(links, c.Geneses()...)
	for i, link := range links {
		if h.ready() && h.matchesStored(c.Linked(row, link)) {
			return link, i >= earlier
		}
	}
	return links[0], earlier == 0
}

// subjectOf pairs a record that is read again with its link.
func (c *checker) subjectOf(h *Hasher, row *ledger.Row) Subject {
	if !c.implied {
		return c.stored(row)
	}
	link, _ := c.findLink(h, row)
	return c.Linked(row, link)
}
