package meshflow

import (
	"fmt"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// judge is the state of stage two.
type judge struct {
	*checker
	linked    bool // the file has prev_hash
	modeKnown bool // the file has metadata, which tells batched rows from per-run ones
	parents   finder
	batchRows finder
	withID    func(int64) int
	firstHole int64 // the lowest id that is not in the file; 0 until it is needed
	sequence  int64 // from sqlite_sequence; -1 if unknown
	orphans   []int // batch heads whose parent is not in the file
	bereft    []int // per-run rows whose parent is not, nor an id before them
}

// finder finds the first row with a tag. A fork's copy counts only before the row that asks.
type finder struct{ originals, copies *compact.Lookup }

func (j *judge) newFinder(tag func(position int) compact.Tag) finder {
	among := func(copies bool) *compact.Lookup {
		return compact.NewLookup(j.Len(), func(position int) compact.Tag {
			if j.At(position).Has(forkCopy) != copies {
				return 0
			}
			return tag(position)
		})
	}
	return finder{among(false), among(true)}
}

func (f finder) find(tag compact.Tag, asking int) int {
	original := f.originals.First(tag)
	if original == 0 || original >= asking {
		if copied := f.copies.First(tag); copied != 0 && copied < asking {
			return copied
		}
	}
	return original
}

// CheckChain is stage two.
func (c *checker) CheckChain() error {
	j := &judge{checker: c, linked: c.Present("prev_hash") > 0, modeKnown: c.Present("metadata") > 0, withID: c.Numbers()}
	j.parents = j.newFinder(func(position int) compact.Tag { return c.At(position).Hash })
	j.batchRows = j.newFinder(func(position int) compact.Tag { return j.batchTag(position, 0) })
	for _, check := range []func() error{j.judgeColumns, j.judgeIDs, j.judgeRows, j.judgeOrphans, j.judgeCopies, j.judgeWrapper} {
		if err := check(); err != nil {
			return err
		}
	}
	j.describeWork()
	return nil
}

func (j *judge) judgeColumns() error {
	names := []string{"blocked"}
	for _, field := range hashedTexts {
		names = append(names, j.Description.Fields[field].Name)
	}
	omitted, err := j.Require(names...)
	if j.Count(legacy) < j.Len() {
		j.ReportOmitted(omitted)
	}
	if _, patchy := j.Require("id"); patchy != nil {
		return patchy
	}
	return err
}

// judgeIDs finds what delete_run leaves: a hole in the ids, and nothing else.
func (j *judge) judgeIDs() error {
	j.ReportRepeatedNumbers()
	sequence, known, err := j.Sequence()
	if j.sequence = sequence; !known {
		j.sequence = -1
	}
	if err != nil {
		return err
	}
	highest := int64(0)
	if j.BySequence && j.Present("id") > 0 {
		for position, missing := range j.Gaps() {
			j.ReportGap(position, finding.Gap, missing, "Before this record the table has no %s.", missing)
		}
		highest = j.At(j.Len()).Seq
	}
	if missing := (finding.Range{From: highest + 1, To: sequence}); known && sequence > highest {
		j.ReportGap(0, finding.Gap, missing, "sqlite_sequence says %d, and the table has no %s at its end.", sequence, missing)
	} else if known && sequence < highest {
		j.Report(0, finding.CounterMismatch, "sqlite_sequence says %d, which is below the highest id, %d.", sequence, highest)
	}
	return j.ReportRepeats("step_id", ledger.IDText)
}

// idMissing reports whether the id next to a row's is not in the file. Without ids, none is.
func (j *judge) idMissing(position int, step int64) bool {
	e := j.At(position)
	return !e.Has(ledger.HasSeq) || e.Seq+step >= 1 && j.withID(e.Seq+step) == 0
}

func (j *judge) lowerIDMissing(position int) bool {
	for j.firstHole == 0 || j.withID(j.firstHole) != 0 {
		j.firstHole++
	}
	return !j.At(position).Has(ledger.HasSeq) || j.firstHole < j.At(position).Seq
}

func (j *judge) describeWork() {
	hashed, inBatches := j.CountStatus(ledger.Matches, ledger.MatchesInPart, ledger.Differs), j.Count(batched)
	procedures := []finding.Procedure{{
		Name: "Recompute each entry_hash", Tested: hashed,
		Formula: "SHA-256 of the sorted JSON of blocked, input_task[:200], node_id, output_content[:200], prev_hash, run_id, step_id, timestamp and verdict.",
		Codes: []finding.Code{finding.HashMismatch, finding.HashMissing, finding.Unhashed, finding.RedactedRecord, finding.RedactionOutOfPlace,
			finding.ForkCopy, finding.CopyDiffers, finding.FormulaGuard, finding.ExportAltered, finding.NoHashHolds, finding.ColumnMissing},
	}, {
		Name: "Follow each link", Tested: j.Len() - j.Count(legacy|forkCopy),
		Formula: "prev_hash is the entry_hash of the row before it in its run or, for batched rows, in the ledger.",
		Codes:   []finding.Code{finding.BrokenLink, finding.Slice, finding.MissingParent, finding.Fork, finding.Restart, finding.Resumed, finding.Branch, finding.IDReused, finding.NewestFirst},
	}, {
		Name: "Recompute each Merkle proof", Tested: min(inBatches, hashed),
		Formula: "The row's hash with an empty prev_hash, folded with its proof, gives batch_root; master_root is SHA-256(previous master_root + batch_root).",
		Codes:   []finding.Code{finding.ProofMismatch},
	}, {
		Name: "Check ids and counters", Tested: j.Len(),
		Formula: "Each id and step_id occurs once. A table's ids run from 1 to sqlite_sequence; an export's rise, and agree with its summary.",
		Codes:   []finding.Code{finding.DuplicateRecord, finding.OutOfOrder, finding.Gap, finding.RecordsMissing, finding.CounterMismatch},
	}}
	for i, reason := range []string{"No record has both a hash and its text.", "No record has a link.", "No batched record could be recomputed."} {
		if procedures[i].Tested == 0 {
			procedures[i].Skipped = reason
		}
	}
	j.Procedures = slices.Concat(j.Procedures, procedures)
	j.HeadCovers = fmt.Sprintf("A head pins %s of %s, those that its links lead back through, and only their hashed fields.",
		words.Thousands(j.pinnedByHead()), words.Plural(j.Len(), "record"))
}

func (j *judge) pinnedByHead() int {
	count := 0
	for position := j.Len(); position > 0 && j.At(position).Status() == ledger.Matches; {
		count++
		parent := j.parent(position, position-1)
		if parent >= position {
			break
		}
		position = parent
	}
	return count
}

// parent returns the row that a row links to, or 0. It tries the likely one first.
func (j *judge) parent(position, likely int) int {
	link := j.At(position).Link
	if link == 0 {
		return 0
	}
	if likely > 0 && j.At(likely).Hash == link {
		return likely
	}
	return j.parents.find(link, position)
}
