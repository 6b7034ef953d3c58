package meshflow

import (
	"ledgerproof/internal/compact"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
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

func (j *judge) runNode(position int) runNode {
	return runNode{j.runOf(position), j.step(position).node}
}

// judgeRows takes each row in turn: what kind it is, then where it links to.
func (j *judge) judgeRows() error {
	runs, current, currentTag := map[compact.Tag]run{}, run{}, compact.Tag(0)
	paused := j.decidedNodes()
	for position := 1; position <= j.Len(); position++ {
		e, place := j.At(position), j.runNode(position)
		if place.run != currentTag {
			runs[currentTag] = current
			current, currentTag = runs[place.run], place.run
		}
		j.judgeOrder(position, int(current.last))
		j.judgeKind(position, &current, paused[place])
		switch {
		case e.Has(legacy|forkCopy) || !j.linked:
		case e.Has(rooted):
			j.judgeBatched(position)
		case e.Has(batched): // its proof is malformed, which is a failure already
		case e.Link != 0:
			j.judgeLink(position, int(current.last))
		default:
			j.judgeStart(position, &current, paused[place])
		}
		if _, decided := paused[place]; decided {
			paused[place] = true
		}
		current.last = uint32(position)
		current.hashed = current.hashed || !e.Has(legacy)
		current.original = current.original || !e.Has(forkCopy|legacy)
		current.unredacted = current.unredacted || !e.Has(ledger.IsRedacted)
	}
	j.judgeLostParents()
	return nil
}

// decidedNodes has a key for each node that has a decision row.
func (j *judge) decidedNodes() map[runNode]bool {
	nodes := map[runNode]bool{}
	for position := 1; position <= j.Len(); position++ {
		if j.At(position).Has(decision) {
			nodes[j.runNode(position)] = false
		}
	}
	return nodes
}

func (j *judge) judgeOrder(position, previous int) {
	if previous == 0 {
		return
	}
	if e, before := j.At(position), j.At(previous); e.Has(ledger.HasSeq) && before.Has(ledger.HasSeq) && e.Seq < before.Seq {
		for _, p := range []int{previous, position} {
			j.Report(p, finding.OutOfOrder, "Within one run, id %d stands before id %d.", before.Seq, e.Seq)
		}
	}
}

// judgeKind judges the rows whose hash cannot hold, by what came before them in their run.
func (j *judge) judgeKind(position int, r *run, paused bool) {
	switch e := j.At(position); {
	case e.Has(legacy) && e.Has(decision) && paused && r.hashed && !e.Has(batched):
		r.hashed = false
		j.Report(position, finding.Unhashed, "The run goes on without hashes after a pause, as when version 0.7.0 resumes it.")
	case e.Has(legacy) && (e.Link != 0 || e.Has(batched) || r.hashed):
		j.Report(position, finding.HashMissing, "entry_hash is empty, though the record or its run is from a version that hashes.")
	case e.Has(legacy):
		j.Report(position, finding.Unhashed, "The record has no entry_hash, as in version 0.7.0.")
	case e.Has(forkCopy) && r.original && j.continuesOwnRun(position):
		j.Report(position, finding.CopyDiffers, "The record has the form of a fork's copy, and continues the chain of its own run.")
	case e.Has(forkCopy) && r.original:
		j.Report(position, finding.ForkCopy, "The record is a copy made by a fork into a run that existed already, and keeps its source's hash.")
	case e.Has(forkCopy):
		j.Report(position, finding.ForkCopy, "The record is a fork's copy and keeps its source's hash.")
	case e.Status() == ledger.Matches || !e.Has(ledger.IsRedacted):
	case r.unredacted:
		j.Report(position, finding.RedactionOutOfPlace, "The record is redacted, and follows a record of its run that is not.")
	default:
		j.Report(position, finding.RedactedRecord, "Both texts are redacted, so entry_hash cannot be recomputed.")
	}
}

// continuesOwnRun tells a record that was renamed to look like a copy: no other has its hash, and it follows one of its run.
func (j *judge) continuesOwnRun(position int) bool {
	e := j.At(position)
	parent := j.parents.originals.First(e.Link)
	return j.parents.originals.First(e.Hash) == 0 && parent != 0 && j.runOf(parent) == j.runOf(position)
}

// judgeLostParents judges the rows whose parent is gone together with its id. A step_id that
// is drawn twice does that, but only as often as the size of the ledger makes likely.
func (j *judge) judgeLostParents() {
	plausible := len(j.bereft) <= j.PlausibleReuses()
	for _, position := range j.bereft {
		if plausible {
			j.Report(position, finding.IDReused, "prev_hash is the hash of no record. In a ledger of this size, "+
				"a later step may have drawn that record's step_id and replaced it.")
		} else {
			j.Report(position, finding.BrokenLink, "prev_hash is the hash of no record in the file.")
		}
	}
}

// idMissingBetween reports whether an id is not in the file between a row and an earlier one, or the start.
func (j *judge) idMissingBetween(earlier, position int) bool {
	e, first := j.At(position), int64(0)
	if earlier > 0 {
		first = j.At(earlier).Seq
	}
	return e.Has(ledger.HasSeq) && e.Seq-first > int64(position-earlier)
}

// judgeLink judges a per-run row that has a prev_hash. The writer deletes only
// whole runs, so its parent must be there, in its run, and have no other child.
func (j *judge) judgeLink(position, previous int) {
	parent := j.parent(position, previous)
	// Without metadata the row may be batched, where these are honest.
	code := func(ifUnknown finding.Code) finding.Code {
		if j.modeKnown {
			return finding.BrokenLink
		}
		return ifUnknown
	}
	switch {
	case parent == 0 && j.modeKnown && j.idMissingBetween(previous, position):
		j.bereft = append(j.bereft, position)
	case parent == 0:
		j.Report(position, code(finding.Slice), "prev_hash is the hash of no record in the file.")
	case parent >= position:
		j.Report(position, finding.BrokenLink, "prev_hash is the hash of a later record, at position %d.", parent)
	case j.modeKnown && (j.At(parent).Has(batched) || j.runOf(parent) != j.runOf(position)):
		j.Report(position, finding.BrokenLink, "prev_hash leads out of the run's own chain, to position %d.", parent)
	case j.At(parent).Has(hasChild):
		j.Report(position, code(finding.Fork), "Another record already follows the one at position %d.", parent)
	default:
		if j.At(parent).Flags |= hasChild; j.At(parent).Has(decision) {
			j.Report(parent, finding.Restart, "This looks like a decision on resuming, but a record links to it, which the writer does not do.")
		}
	}
}

// judgeStart judges a per-run row with an empty prev_hash.
func (j *judge) judgeStart(position int, r *run, nodeSeen bool) {
	switch e := j.At(position); {
	case e.Has(decision) && !nodeSeen:
		j.Report(position, finding.Restart, "This looks like a decision on resuming, but its run never paused at this node.")
	case e.Has(decision):
		j.Report(position, finding.Resumed, "The run resumed here after a human's decision.")
	case r.original && !j.At(int(r.last)).Has(decision):
		j.Report(position, finding.Restart, "prev_hash is empty in the middle of a run.")
	}
}
