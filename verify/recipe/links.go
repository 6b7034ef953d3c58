package recipe

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// findParents notes the record before each in its own chain, unless that is always the one just before.
func (c *checker) findParents() {
	if c.chains == nil && c.Count(unchained) == 0 {
		return
	}
	c.parents = make([]uint32, c.Len()+1)
	last := map[compact.Tag]uint32{}
	for position := 1; position <= c.Len(); position++ {
		if chain := c.chainOf(position); !c.At(position).Has(unchained) {
			c.parents[position] = last[chain]
			last[chain] = uint32(position)
		}
	}
}

func (c *checker) chainOf(position int) compact.Tag {
	if c.chains == nil {
		return 0
	}
	return *c.chains.At(c.Index(position))
}

// parent returns the position that a record should link to; 0 for the first of a chain.
func (c *checker) parent(position int) int {
	if c.parents == nil {
		return position - 1
	}
	return int(c.parents[position])
}

// follows reports whether a record links to its parent. If only the parent's
// stored hash was changed, the link still has the recomputed one.
func (c *checker) follows(position int) bool {
	parent := c.parent(position)
	if parent == 0 {
		return false
	}
	link, before := c.At(position).Link, c.At(parent)
	return link == before.Hash && link != 0 || before.Has(ownFails) && uint32(link) == before.Own
}

// checkLinks applies the rules for links that all recipes share.
func (c *checker) checkLinks() {
	byHash := c.ByHash()
	bent := false
	for position := 1; position <= c.Len(); position++ {
		e := c.At(position)
		first := c.parent(position) == 0
		switch {
		case e.Has(unchained):
			c.Report(position, finding.Unhashed, "The record has neither a hash nor a link.")
		case position == 1 && e.Has(fromGenesis) && c.chains != nil && c.numberedLater(position):
			c.Report(position, finding.Slice, "The first sequence number is %d, "+
				"so whole chains may be missing from the start.", e.Seq)
		case c.follows(position), first && e.Has(fromGenesis), c.implied && !e.Has(ownMatches):
		default:
			bent = true
			c.checkBentLink(position, byHash)
		}
	}
	// A second copy of a record always bends the chain, so a straight one needs no search.
	for position := 1; bent && position <= c.Len(); position++ {
		e := c.At(position)
		if twin := byHash.First(e.Hash); twin > 0 && twin < position && c.At(twin).ID == e.ID {
			c.Report(position, finding.DuplicateRecord, "The record at position %d is the same record.", twin)
		}
	}
}

func (c *checker) checkBentLink(position int, byHash *compact.Lookup) {
	e, parent := c.At(position), c.parent(position)
	broken := finding.BrokenLink
	if c.Hash.Preimage == nil {
		broken = finding.MissingParent // without a recipe, nothing proves that this field is the link
	}
	switch target := byHash.First(e.Link); {
	case e.Has(fromGenesis), parent > 0 && e.Has(unlikeHash) && e.Has(ownMatches),
		target == 0 && parent > 0 && (c.AnyGenesis || c.Inferred) && e.Link == c.At(1).Link:
		c.Report(position, finding.Restart, "The link is the genesis again.")
	case target >= position:
		c.Report(position, broken, "The link is the hash of position %d, which does not come before it.", target)
	case target > 0:
		c.Report(position, finding.Fork, "The link is the hash of position %d, and not of the record before.", target)
	case parent > 0:
		c.Report(position, broken, "The link is the hash of no record in the ledger.")
	case e.Has(unlikeHash) && (position > 1 || c.chains != nil && c.Count(fromGenesis) > 0 && !c.numberedLater(1)):
		// Each chain may have a genesis of its own, and the one that the recipe names need not come first.
	case c.Inferred && !c.anyGenesis && !c.numberedLater(position):
		c.Report(position, finding.Slice, "The first link looks like the hash of a record, "+
			"so the start of the chain may be missing. "+
			"If the vendor confirms it as the genesis, put it under \"genesis\" in a recipe of your own.")
	case !c.anyGenesis || c.numberedLater(position):
		c.Report(position, finding.Slice, "The first link is not the genesis: the start of the chain is missing.")
	}
}

// numberedLater reports whether the sequence number of a chain's first record says that others came before.
func (c *checker) numberedLater(position int) bool {
	e := c.At(position)
	return e.Has(ledger.HasSeq) && e.Seq > 1 && (position == 1 || e.Seq-c.At(position-1).Seq > 1)
}
