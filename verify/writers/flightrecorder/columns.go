package flightrecorder

import (
	"slices"

	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rules"
)

// checkRounding knows a table in which a spreadsheet has rounded the durations: those that
// fail are cut to about one length, and each that still matches is shorter. Entry.Own has the length.
func (c *chainCheck) checkRounding() error {
	const unrounded, finelyRounded = 16, 10
	rounded := func(e *ledger.Entry) bool {
		return e.Has(timed) && e.Has(contentFails) && e.Status() == ledger.MatchesInPart
	}
	var count, longestFailing, longestMatching uint32
	for position := 1; position <= c.Len() && c.Table().Untyped; position++ {
		if e := c.At(position); rounded(e) {
			count, longestFailing = count+1, max(longestFailing, e.Own)
		} else if e.Has(timed) && e.Status() == ledger.Matches {
			longestMatching = max(longestMatching, e.Own)
		}
	}
	if count < 3 && longestFailing < finelyRounded || longestFailing >= unrounded || longestMatching >= longestFailing {
		return nil
	}
	c.Withdraw(finding.HashMismatch)
	c.Report(0, finding.NoHashHolds, "content_hash fails in %s, those with the longest durations: "+
		"a spreadsheet rounded the column execution_time_ms, or each of those rows was edited.",
		words.Plural(int(count), "row"))
	h := new(hasher)
	return c.Each(func(position int) bool { return c.At(position).Has(contentFails) && !rounded(c.At(position)) },
		func(row *ledger.Row, _ *ledger.Entry) error {
			h.reportContent(row)
			return nil
		})
}

// checkColumns tells an export that leaves a column out from rows that lack a value.
func (c *chainCheck) checkColumns() error {
	omitted, err := rules.Require(c.Chain, "id", "timestamp", "agent_id", "tool_name", "policy_verdict")
	absent := func(name string) bool { return c.Len() > 0 && c.Present(name) == 0 }
	if c.whole {
		if len(omitted) > 0 ||
			c.Count(versionD) > 0 && (absent("entry_hash") || absent("previous_hash") || absent("content_hash")) {
			c.Report(0, finding.TableAltered, "audit_log lacks a column that the version which wrote its rows creates.")
		}
	} else {
		// A column of NULLs may be left out harmlessly, so these count only where a hash fails.
		for _, name := range []string{"tool_args", "previous_hash", "violation_reason", "result", "execution_time_ms"} {
			if absent(name) && c.explainsMismatch(name) {
				omitted = append(omitted, name)
			}
		}
		c.ReportOmitted(omitted)
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(omitted, name) })
		}
		c.entryOmitted = has("timestamp", "agent_id", "tool_name", "tool_args", "previous_hash")
		if has("timestamp", "agent_id", "tool_name", "tool_args", "policy_verdict", "violation_reason", "result",
			"execution_time_ms") {
			c.Withdraw(finding.HashMismatch)
		}
	}
	entryColumn, contentColumn := !absent("entry_hash"), !absent("content_hash")
	for position := 1; position <= c.Len(); position++ {
		c.checkHashesPresent(position, entryColumn, contentColumn)
	}
	return err
}

func (c *chainCheck) explainsMismatch(column string) bool {
	if column == "tool_args" || column == "previous_hash" {
		return c.Count(entryFails) > 0
	}
	return c.Count(contentFails) > 0
}

func (c *chainCheck) checkHashesPresent(position int, entryColumn, contentColumn bool) {
	switch e := c.At(position); {
	case e.Hash == 0 && entryColumn && (e.Has(versionD) || e.Link != 0 || !e.Has(noContentHash)):
		c.Report(position, finding.HashMissing, "entry_hash is NULL, though the row is from a version that hashes.")
	case e.Hash == 0:
		c.Report(position, finding.Unhashed, "The row has no entry_hash, as in the first version.")
	case e.Has(noContentHash) && contentColumn && e.Has(versionD) && e.Has(pending):
		c.Report(position, finding.HashMissing,
			"content_hash is NULL on a pending row of a version that always sets it.")
	case e.Has(noContentHash):
		c.Report(position, finding.OutcomeUnhashed, "The row has no content_hash.")
	}
}
