package meshflow

import (
	"fmt"
	"slices"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

func (c *chainCheck) describeWork() {
	hashed, inBatches := c.CountStatus(ledger.Matches, ledger.MatchesInPart, ledger.Differs), c.Count(batched)
	procedures := []finding.Procedure{{
		Name: "Recompute each entry_hash", Tested: hashed,
		Formula: "SHA-256 of the sorted JSON of blocked, input_task[:200], node_id, output_content[:200], " +
			"prev_hash, run_id, step_id, timestamp and verdict.",
		Codes: []finding.Code{finding.HashMismatch, finding.HashMissing, finding.Unhashed, finding.RedactedRecord,
			finding.RedactionOutOfPlace, finding.ForkCopy, finding.CopyDiffers, finding.FormulaGuard,
			finding.ExportAltered, finding.NoHashHolds, finding.ColumnMissing},
	}, {
		Name: "Follow each link", Tested: c.Len() - c.Count(legacy|forkCopy),
		Formula: "prev_hash is the entry_hash of the row before it in its run or, for batched rows, in the ledger.",
		Codes: []finding.Code{finding.BrokenLink, finding.Slice, finding.MissingParent, finding.Fork, finding.Restart,
			finding.Resumed, finding.Branch, finding.IDReused, finding.NewestFirst},
	}, {
		Name: "Recompute each Merkle proof", Tested: min(inBatches, hashed),
		Formula: "The row's hash with an empty prev_hash, folded with its proof, gives batch_root; " +
			"master_root is SHA-256(previous master_root + batch_root).",
		Codes: []finding.Code{finding.ProofMismatch},
	}, {
		Name: "Check ids and counters", Tested: c.Len(),
		Formula: "Each id and step_id occurs once. A table's ids run from 1 to sqlite_sequence; an export's rise, " +
			"and agree with its summary.",
		Codes: []finding.Code{finding.DuplicateRecord, finding.OutOfOrder, finding.Gap, finding.RecordsMissing,
			finding.CounterMismatch},
	}}
	for i, reason := range []string{"No record has both a hash and its text.", "No record has a link.",
		"No batched record could be recomputed."} {
		if procedures[i].Tested == 0 {
			procedures[i].Skipped = reason
		}
	}
	c.Procedures = slices.Concat(c.Procedures, procedures)
	c.HeadCovers = fmt.Sprintf(
		"A head pins %s of %s, those that its links lead back through, and only their hashed fields.",
		words.Thousands(c.coveredByHead()), words.Plural(c.Len(), "record"))
}

func (c *chainCheck) coveredByHead() int {
	count := 0
	for position := c.Len(); position > 0 && c.At(position).Status() == ledger.Matches; {
		count++
		parent := c.parent(position, position-1)
		if parent >= position {
			break
		}
		position = parent
	}
	return count
}
