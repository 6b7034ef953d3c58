package meshflow

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// run is what has been seen of one run so far.
type run struct {
	last                         uint32 // position
	hashed, original, unredacted bool
}

type runNode struct {
	run  compact.Tag
	node uint32
}

func (c *chainCheck) runNode(position int) runNode {
	return runNode{c.runOf(position), c.step(position).node}
}

// checkRows takes each row in turn: what kind it is, then where it links to.
func (c *chainCheck) checkRows() error {
	runs, current, currentTag := map[compact.Tag]run{}, run{}, compact.Tag(0)
	paused := c.decidedNodes()
	for position := 1; position <= c.Len(); position++ {
		e, place := c.At(position), c.runNode(position)
		if place.run != currentTag {
			runs[currentTag] = current
			current, currentTag = runs[place.run], place.run
		}
		c.checkOrder(position, int(current.last))
		c.checkKind(position, &current, paused[place])
		switch {
		case e.Has(legacy|forkCopy) || !c.linked:
		case e.Has(rooted):
			c.checkBatched(position)
		case e.Has(batched): // its proof is malformed, which is a failure already
		case e.Link != 0:
			c.checkLink(position, int(current.last))
		default:
			c.checkStart(position, &current, paused[place])
		}
		if _, decided := paused[place]; decided {
			paused[place] = true
		}
		current.last = uint32(position)
		current.hashed = current.hashed || !e.Has(legacy)
		current.original = current.original || !e.Has(forkCopy|legacy)
		current.unredacted = current.unredacted || !e.Has(ledger.IsRedacted)
	}
	c.checkLostParents()
	return nil
}

// decidedNodes has a key for each node that has a decision row.
func (c *chainCheck) decidedNodes() map[runNode]bool {
	nodes := map[runNode]bool{}
	for position := 1; position <= c.Len(); position++ {
		if c.At(position).Has(decision) {
			nodes[c.runNode(position)] = false
		}
	}
	return nodes
}

func (c *chainCheck) checkOrder(position, previous int) {
	if previous == 0 {
		return
	}
	e, before := c.At(position), c.At(previous)
	if e.Has(ledger.HasSeq) && before.Has(ledger.HasSeq) && e.Seq < before.Seq {
		for _, p := range []int{previous, position} {
			c.Report(p, finding.OutOfOrder, "Within one run, id %d stands before id %d.", before.Seq, e.Seq)
		}
	}
}

// checkKind checks the rows whose hash cannot match, by what came before them in their run.
func (c *chainCheck) checkKind(position int, r *run, paused bool) {
	switch e := c.At(position); {
	case e.Has(legacy) && e.Has(decision) && paused && r.hashed && !e.Has(batched):
		r.hashed = false
		c.Report(position, finding.Unhashed,
			"The run goes on without hashes after a pause, as when version 0.7.0 resumes it.")
	case e.Has(legacy) && (e.Link != 0 || e.Has(batched) || r.hashed):
		c.Report(position, finding.HashMissing,
			"entry_hash is empty, though the record or its run is from a version that hashes.")
	case e.Has(legacy):
		c.Report(position, finding.Unhashed, "The record has no entry_hash, as in version 0.7.0.")
	case e.Has(forkCopy) && r.original && c.continuesOwnRun(position):
		c.Report(position, finding.CopyDiffers,
			"The record has the form of a fork's copy, and continues the chain of its own run.")
	case e.Has(forkCopy) && r.original:
		c.Report(position, finding.ForkCopy,
			"The record is a copy made by a fork into a run that existed already, and keeps its source's hash.")
	case e.Has(forkCopy):
		c.Report(position, finding.ForkCopy, "The record is a fork's copy and keeps its source's hash.")
	case e.Status() == ledger.Matches || !e.Has(ledger.IsRedacted):
	case r.unredacted:
		c.Report(position, finding.RedactionOutOfPlace,
			"The record is redacted, and follows a record of its run that is not.")
	default:
		c.Report(position, finding.RedactedRecord, "Both texts are redacted, so entry_hash cannot be recomputed.")
	}
}

// continuesOwnRun tells a record that was renamed to look like a copy: no
// other has its hash, and it follows one of its run.
func (c *chainCheck) continuesOwnRun(position int) bool {
	e := c.At(position)
	parent := c.parents.originals.First(e.Link)
	return c.parents.originals.First(e.Hash) == 0 && parent != 0 && c.runOf(parent) == c.runOf(position)
}

// checkLostParents checks the rows whose parent is gone together with its id. A step_id that
// is drawn twice does that, but only as often as the size of the ledger makes likely.
func (c *chainCheck) checkLostParents() {
	plausible := len(c.bereft) <= rules.PlausibleReuses(c.Records)
	for _, position := range c.bereft {
		if plausible {
			c.Report(position, finding.IDReused, "prev_hash is the hash of no record. In a ledger of this size, "+
				"a later step may have drawn that record's step_id and replaced it.")
		} else {
			c.Report(position, finding.BrokenLink, "prev_hash is the hash of no record in the file.")
		}
	}
}

// idMissingBetween reports whether an id is not in the file between a row and an earlier one, or the start.
func (c *chainCheck) idMissingBetween(earlier, position int) bool {
	e, first := c.At(position), c.Past.Number
	if earlier > 0 {
		first = c.At(earlier).Seq
	}
	return e.Has(ledger.HasSeq) && e.Seq-first > int64(position-earlier)
}

// checkLink checks a per-run row that has a prev_hash. The writer deletes only
// whole runs, so its parent must be there, in its run, and have no other child.
func (c *chainCheck) checkLink(position, previous int) {
	parent := c.parent(position, previous)
	// Without metadata the row may be batched, where these are honest.
	code := func(ifUnknown finding.Code) finding.Code {
		if c.modeKnown {
			return finding.BrokenLink
		}
		return ifUnknown
	}
	switch {
	case parent == 0 && c.At(position).Has(ledger.Joined):
	case parent == 0 && previous == 0 && c.Past.OnlyHead:
		c.Report(position, finding.Slice, "prev_hash may be the hash of a sealed record. This seal does not say.")
	case parent == 0 && c.modeKnown && c.idMissingBetween(previous, position):
		c.bereft = append(c.bereft, position)
	case parent == 0:
		c.Report(position, code(finding.Slice), "prev_hash is the hash of no record in the file.")
	case parent >= position:
		c.Report(position, finding.BrokenLink, "prev_hash is the hash of a later record, at position %d.", parent)
	case c.modeKnown && (c.At(parent).Has(batched) || c.runOf(parent) != c.runOf(position)):
		c.Report(position, finding.BrokenLink, "prev_hash leads out of the run's own chain, to position %d.", parent)
	case c.At(parent).Has(hasChild):
		c.Report(position, code(finding.Fork), "Another record already follows the one at position %d.", parent)
	default:
		c.At(parent).Flags |= hasChild
		if c.At(parent).Has(decision) {
			c.Report(parent, finding.Restart,
				"This looks like a decision on resuming, but a record links to it, which the writer does not do.")
		}
	}
}

// checkStart checks a per-run row with an empty prev_hash.
func (c *chainCheck) checkStart(position int, r *run, nodeSeen bool) {
	switch e := c.At(position); {
	case e.Has(decision) && !nodeSeen && !e.Has(ledger.Joined):
		c.Report(position, finding.Restart,
			"This looks like a decision on resuming, but its run never paused at this node.")
	case e.Has(decision):
		c.Report(position, finding.Resumed, "The run resumed here after a human's decision.")
	case r.original && !c.At(int(r.last)).Has(decision):
		c.Report(position, finding.Restart, "prev_hash is empty in the middle of a run.")
	}
}
