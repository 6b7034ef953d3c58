package flightrecorder

import (
	"fmt"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

func (c *chainCheck) describeWork() {
	hashed := c.CountStatus(ledger.Matches, ledger.MatchesInPart, ledger.Differs)
	procedures := []finding.Procedure{{
		Name: "Recompute both hashes of each row", Tested: hashed,
		Formula: "entry_hash is the SHA-256 of previous_hash, trace_id, timestamp, agent_id, tool_name, " +
			"tool_args and \"pending\", joined by colons. " +
			"content_hash has the verdict, reason, result and duration in place of the link and that word.",
		Codes: []finding.Code{finding.HashMismatch, finding.HashMissing, finding.Unhashed, finding.OutcomeUnhashed,
			finding.LeftoverOutcome,
			finding.StaleParent, finding.ExportAltered, finding.FormulaGuard, finding.NoHashHolds,
			finding.ColumnMissing},
	}, {
		Name: "Follow each link", Tested: hashed,
		Formula: "previous_hash is the entry_hash of the hashed row before it.",
		Codes:   []finding.Code{finding.MissingParent, finding.Fork, finding.Restart},
	}, {
		Name: "Check ids and the table", Tested: c.Len(),
		Formula: "Each trace_id occurs once. The ids run from 1 to sqlite_sequence without a hole. " +
			"The table is no view and has no trigger.",
		Codes: []finding.Code{finding.DuplicateRecord, finding.RecordsMissing, finding.Slice, finding.CounterMismatch,
			finding.TableAltered},
	}}
	if hashed == 0 {
		procedures[0].Skipped, procedures[1].Skipped = "No row has a hash.", "No row has a hash."
	}
	c.Procedures = append(c.Procedures, procedures...)
	pinned := 0
	for position := c.Len(); position > 0 && pinned < c.Len() && c.At(position).Hash != 0 &&
		!c.At(position).Has(entryFails); pinned++ {
		position = c.parent(position)
	}
	c.HeadCovers = fmt.Sprintf("A head pins trace_id, timestamp, agent_id, tool_name and tool_args of %s of %s, "+
		"and no verdict, result or prompt.",
		words.Thousands(pinned), words.Plural(c.Len(), "record"))
}
