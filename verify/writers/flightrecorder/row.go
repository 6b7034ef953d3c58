package flightrecorder

import (
	"bytes"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/resave"
)

// Worker returns stage one.
func (c *checker) Worker() func(*ledger.Row, *ledger.Entry) {
	h := new(hasher)
	return func(row *ledger.Row, e *ledger.Entry) {
		f := row.Fields
		e.Set(versionD, bytes.HasSuffix(f[timestamp].Text, []byte("+00:00")))
		e.Set(pending, f[verdict].Is("pending"))
		e.Set(timed, f[verdict].Is("allowed") && f[duration].Kind == formats.Number && !f[contentHash].Missing())
		e.Own = uint32(len(f[duration].Text))
		e.Set(noContentHash, f[contentHash].Missing())
		e.Set(ledger.IsRedacted, f[prompt].Is(field.Redacted))
		if e.Hash != 0 {
			h.checkHashes(row, e)
		}
		checkOutcome(row)
		if args := f[toolArgs]; args.Kind == formats.String && !row.IsJSON(args.Text) {
			breach(row, toolArgs, "it is not JSON")
		}
	}
}

func (h *hasher) checkHashes(row *ledger.Row, e *ledger.Entry) {
	f := row.Fields
	contentFits := func() bool { return e.Has(noContentHash) || h.contentMatches(row) }
	entryOK, contentOK := h.entryMatches(row), contentFits()
	caret := func(a, b int) bool { return resave.HasCaret(f[a].Text) || resave.HasCaret(f[b].Text) }
	switch {
	case (!entryOK || !contentOK) && row.Table.Untyped &&
		(caret(agentID, toolName) || entryOK && caret(reason, result)):
		row.Report(finding.ExportAltered,
			"A hash fails, and a text has a caret as sqlite3 3.53 prints control characters in CSV.")
		return
	case entryOK && contentOK, row.Repair(func() bool { return contentFits() && h.entryMatches(row) }):
		e.SetStatus(ledger.Matches)
		if f[duration].Kind == formats.String && f[verdict].Is("allowed") {
			row.Report(finding.LeftoverOutcome, "execution_time_ms is text. A caller can pass that, "+
				"and so can the end of result be moved there unnoticed.").Field = "execution_time_ms"
		}
		return
	case entryOK && h.stillPending(row):
		e.SetStatus(ledger.MatchesInPart)
		row.Report(finding.OutcomeUnhashed,
			"content_hash is still that of the pending row, as when an older version writes the outcome.")
		return
	case !entryOK && !contentOK && row.Repair(contentFits):
		entryOK, contentOK = h.entryMatches(row), true
	case (!contentOK || e.Has(noContentHash)) && row.Excuse():
		return
	}
	// A failing entry_hash alone may be a race between threads, which takes the links to check.
	e.Set(entryFails, !entryOK)
	e.Set(contentFails, !contentOK)
	if entryOK {
		e.SetStatus(ledger.MatchesInPart)
	} else {
		e.SetStatus(ledger.Differs)
	}
	if !contentOK {
		h.reportContent(row)
	}
}

func (h *hasher) stillPending(row *ledger.Row) bool {
	stored := row.Fields[contentHash].Text
	defer row.Restore(row.Mark())
	return rewind(row, 0) && bytes.Equal(row.Fields[contentHash].Text, stored)
}

func (h *hasher) reportContent(row *ledger.Row) {
	digest := h.content(row, h.milliseconds(row))
	row.Mismatch(finding.HashMismatch, row.Fields[contentHash], digest[:])
}

// checkOutcome checks the rules that tie the outcome's columns to the verdict.
func checkOutcome(row *ledger.Row) {
	f := row.Fields
	hasReason, hasResult, hasDuration := slots(f[verdict])
	for i, used := range []bool{hasReason, hasResult, hasDuration} {
		switch v := f[reason+i]; {
		case used || v.Missing() || f[verdict].Kind == formats.Absent:
		case f[verdict].Is("pending"):
			breach(row, reason+i, "a pending row has no outcome")
		default:
			row.Report(finding.LeftoverOutcome, "%s is set, and no hash covers it under this verdict.",
				v.Name).Field = string(v.Name)
		}
	}
	if f[verdict].Is("shadow") && f[result].Kind == formats.Null {
		breach(row, result, "a shadow row has a result")
	}
}

func breach(row *ledger.Row, field int, rule string) {
	name := row.Description.Fields[field].Name
	row.Report(finding.SchemaViolation, "%s breaks a rule of the writer: %s.", name, rule).Field = name
}
