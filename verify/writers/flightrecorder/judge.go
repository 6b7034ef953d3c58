package flightrecorder

import (
	"fmt"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// CheckChain is stage two.
func (c *checker) CheckChain() error {
	if c.Table().Computed {
		c.Report(0, finding.TableAltered, "audit_log is a view or is computed, and not the writer's table. It was not evaluated.")
		return nil
	}
	if c.Table().Triggers > 0 {
		c.Report(0, finding.TableAltered, "audit_log has a trigger, which the writer never creates.")
	}
	_, counted, err := c.Sequence()
	if err != nil {
		return err
	}
	j := &judge{checker: c, parents: c.ByHash(), whole: counted || c.Table().AutoIncrement}
	c.ReportRepeatedNumbers()
	for _, check := range []func() error{j.judgeRounding, j.judgeColumns, j.judgeIDs, j.judgeLinks, j.judgeRaces} {
		if err := check(); err != nil {
			return err
		}
	}
	j.describeWork()
	return c.ReportRepeats("trace_id", ledger.IDText)
}

type judge struct {
	*checker
	parents *compact.Lookup
	// whole is set for the writer's own table, unlike one that an export was loaded into.
	whole bool
	// entryOmitted is set if the export left out a column that entry_hash needs.
	entryOmitted bool
	slice        bool
	survey       *survey
}

// judgeRounding knows a table in which a spreadsheet has rounded the durations: those that
// fail are cut to about one length, and each that still matches is shorter. Entry.Own has the length.
func (j *judge) judgeRounding() error {
	const unrounded, finelyRounded = 16, 10
	rounded := func(e *ledger.Entry) bool {
		return e.Has(timed) && e.Has(contentFails) && e.Status() == ledger.MatchesInPart
	}
	var count, longestFailing, longestMatching uint32
	for position := 1; position <= j.Len() && j.Table().Untyped; position++ {
		if e := j.At(position); rounded(e) {
			count, longestFailing = count+1, max(longestFailing, e.Own)
		} else if e.Has(timed) && e.Status() == ledger.Matches {
			longestMatching = max(longestMatching, e.Own)
		}
	}
	if count < 3 && longestFailing < finelyRounded || longestFailing >= unrounded || longestMatching >= longestFailing {
		return nil
	}
	j.Withdraw(finding.HashMismatch)
	j.Report(0, finding.NoHashHolds, "content_hash fails in %s, those with the longest durations: "+
		"a spreadsheet rounded the column execution_time_ms, or each of those rows was edited.", words.Plural(int(count), "row"))
	h := new(hasher)
	return j.Each(func(position int) bool { return j.At(position).Has(contentFails) && !rounded(j.At(position)) },
		func(row *ledger.Row, _ *ledger.Entry) error {
			h.reportContent(row)
			return nil
		})
}

// judgeColumns tells an export that leaves a column out from rows that lack a value.
func (j *judge) judgeColumns() error {
	omitted, err := j.Require("id", "timestamp", "agent_id", "tool_name", "policy_verdict")
	absent := func(name string) bool { return j.Len() > 0 && j.Present(name) == 0 }
	if j.whole {
		if len(omitted) > 0 || j.Count(versionD) > 0 && (absent("entry_hash") || absent("previous_hash") || absent("content_hash")) {
			j.Report(0, finding.TableAltered, "audit_log lacks a column that the version which wrote its rows creates.")
		}
	} else {
		// A column of NULLs may be left out harmlessly, so these count only where a hash fails.
		for _, name := range []string{"tool_args", "previous_hash", "violation_reason", "result", "execution_time_ms"} {
			if absent(name) && j.explainsMismatch(name) {
				omitted = append(omitted, name)
			}
		}
		j.ReportOmitted(omitted)
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(omitted, name) })
		}
		j.entryOmitted = has("timestamp", "agent_id", "tool_name", "tool_args", "previous_hash")
		if has("timestamp", "agent_id", "tool_name", "tool_args", "policy_verdict", "violation_reason", "result", "execution_time_ms") {
			j.Withdraw(finding.HashMismatch)
		}
	}
	entryColumn, contentColumn := !absent("entry_hash"), !absent("content_hash")
	for position := 1; position <= j.Len(); position++ {
		j.judgeHashesPresent(position, entryColumn, contentColumn)
	}
	return err
}

func (j *judge) explainsMismatch(column string) bool {
	if column == "tool_args" || column == "previous_hash" {
		return j.Count(entryFails) > 0
	}
	return j.Count(contentFails) > 0
}

func (j *judge) judgeHashesPresent(position int, entryColumn, contentColumn bool) {
	switch e := j.At(position); {
	case e.Hash == 0 && entryColumn && (e.Has(versionD) || e.Link != 0 || !e.Has(noContentHash)):
		j.Report(position, finding.HashMissing, "entry_hash is NULL, though the row is from a version that hashes.")
	case e.Hash == 0:
		j.Report(position, finding.Unhashed, "The row has no entry_hash, as in the first version.")
	case e.Has(noContentHash) && contentColumn && e.Has(versionD) && e.Has(pending):
		j.Report(position, finding.HashMissing, "content_hash is NULL on a pending row of a version that always sets it.")
	case e.Has(noContentHash):
		j.Report(position, finding.OutcomeUnhashed, "The row has no content_hash.")
	}
}

// judgeIDs relies on the writer never deleting a row or skipping an id.
func (j *judge) judgeIDs() error {
	whole, hasGap := j.whole, false
	for range j.Gaps() {
		hasGap = true
		break
	}
	if hasGap && !whole && j.At(1).Seq == 1 {
		// The writer's filters give one agent, one verdict, or a span of time.
		s, err := j.surveyed()
		if err != nil {
			return err
		}
		whole = s.agents && s.verdicts && !s.concurrent
	}
	j.slice = hasGap && !whole
	for position, missing := range j.Gaps() {
		code := finding.RecordsMissing
		if j.slice {
			code = finding.Slice
		}
		j.At(position).Flags |= ledger.AfterGap
		j.ReportGap(position, code, missing, "Before this row there is no %s.", missing)
	}
	sequence, known, err := j.Sequence()
	highest := int64(0)
	if j.Len() > 0 {
		highest = j.At(j.Len()).Seq
	}
	switch {
	case known && sequence != highest && len(j.Parts) == 1:
		j.Report(0, finding.CounterMismatch, "sqlite_sequence says that the last id given out was %d, and the highest in the table is %d.", sequence, highest)
	case known || j.Len() == 0 || !j.Table().Traits().Pages:
	case j.Table().AutoIncrement:
		j.Report(0, finding.CounterMismatch, "sqlite_sequence has no entry for the table, though it has rows.")
	default:
		j.Report(0, finding.ColumnMissing, "The table is a copy without the writer's counter in sqlite_sequence, "+
			"as CREATE TABLE AS or an import makes it. That counter would show rows cut from the end.")
	}
	return err
}

// judgeLinks gives doubts only: threads, a second recorder and a failed write all bend the chain.
func (j *judge) judgeLinks() error {
	if j.Present("previous_hash") == 0 {
		return nil
	}
	previous := compact.Tag(0)
	for position := 1; position <= j.Len(); position++ {
		e := j.At(position)
		switch {
		case e.Hash == 0:
			continue
		case e.Link == previous || e.Has(ledger.AfterGap):
		case e.Link == 0:
			j.Report(position, finding.Restart, "previous_hash is NULL, though hashed rows stand before this one.")
		case j.parents.First(e.Link) != 0:
			j.Report(position, finding.Fork, "previous_hash is the hash of position %d, and not of the row before.", j.parents.First(e.Link))
		case j.slice:
			j.Report(position, finding.Slice, "previous_hash is the hash of no row in this export.")
		default:
			j.Report(position, finding.MissingParent, "previous_hash is the hash of no row, and no id is missing: rows were lost or edited.")
		}
		previous = e.Hash
	}
	return nil
}

func (j *judge) describeWork() {
	hashed := j.CountStatus(ledger.Matches, ledger.MatchesInPart, ledger.Differs)
	procedures := []finding.Procedure{{
		Name: "Recompute both hashes of each row", Tested: hashed,
		Formula: "entry_hash is the SHA-256 of previous_hash, trace_id, timestamp, agent_id, tool_name, tool_args and \"pending\", joined by colons. " +
			"content_hash has the verdict, reason, result and duration in place of the link and that word.",
		Codes: []finding.Code{finding.HashMismatch, finding.HashMissing, finding.Unhashed, finding.OutcomeUnhashed, finding.LeftoverOutcome,
			finding.StaleParent, finding.ExportAltered, finding.FormulaGuard, finding.NoHashHolds, finding.ColumnMissing},
	}, {
		Name: "Follow each link", Tested: hashed, Formula: "previous_hash is the entry_hash of the hashed row before it.",
		Codes: []finding.Code{finding.MissingParent, finding.Fork, finding.Restart},
	}, {
		Name: "Check ids and the table", Tested: j.Len(),
		Formula: "Each trace_id occurs once. The ids run from 1 to sqlite_sequence without a hole. The table is no view and has no trigger.",
		Codes:   []finding.Code{finding.DuplicateRecord, finding.RecordsMissing, finding.Slice, finding.CounterMismatch, finding.TableAltered},
	}}
	if hashed == 0 {
		procedures[0].Skipped, procedures[1].Skipped = "No row has a hash.", "No row has a hash."
	}
	j.Procedures = append(j.Procedures, procedures...)
	pinned := 0
	for position := j.Len(); position > 0 && pinned < j.Len() && j.At(position).Hash != 0 && !j.At(position).Has(entryFails); pinned++ {
		position = j.parent(position)
	}
	j.HeadCovers = fmt.Sprintf("A head pins trace_id, timestamp, agent_id, tool_name and tool_args of %s of %s, and no verdict, result or prompt.",
		words.Thousands(pinned), words.Plural(j.Len(), "record"))
}

// parent returns the position of the row that a row links to, or 0.
func (j *judge) parent(position int) int {
	switch link := j.At(position).Link; {
	case link == 0:
		return 0
	case position > 1 && j.At(position-1).Hash == link:
		return position - 1
	default:
		return j.parents.First(link)
	}
}
