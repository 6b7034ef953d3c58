package flightrecorder

import (
	"bytes"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

// Worker returns stage one.
func (c *checker) Worker() func(*ledger.Row, *ledger.Entry) {
	h := new(hasher)
	return func(row *ledger.Row, e *ledger.Entry) {
		f := row.Fields
		e.Set(versionD, bytes.HasSuffix(f[timestamp].Text, []byte("+00:00")))
		e.Set(pending, f[verdict].Is("pending"))
		e.Set(timed, f[verdict].Is("allowed") && f[duration].Kind == formats.Number && !f[contentHash].Missing())
		e.Set(shortDuration, len(f[duration].Text) < 14)
		e.Set(noContentHash, f[contentHash].Missing())
		e.Set(ledger.IsRedacted, f[prompt].Is(ledger.Redacted))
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
	entryOK, contentOK := h.entryHolds(row), e.Has(noContentHash) || h.contentHolds(row)
	if entryOK && contentOK || row.Guarded(func() bool { return h.entryHolds(row) && (e.Has(noContentHash) || h.contentHolds(row)) }) {
		e.Flags |= ledger.Holds
		return
	}
	caret := func(a, b int) bool { return ledger.HasCaret(f[a].Text) || ledger.HasCaret(f[b].Text) }
	if row.Table.Container == formats.CSV && (caret(agentID, toolName) || entryOK && caret(reason, result)) {
		row.Report(ledger.ExportAltered, "A hash fails, and a text has a caret as sqlite3 3.53 prints control characters in CSV.")
		return
	}
	// A failing entry_hash alone may be a race between threads, which takes the links to judge.
	e.Set(entryFails, !entryOK)
	e.Set(contentFails, !contentOK)
	e.Set(ledger.HoldsInPart, entryOK)
	if e.Flags |= ledger.Mismatched; !contentOK {
		h.reportContent(row)
	}
}

func (h *hasher) reportContent(row *ledger.Row) {
	digest := h.content(row, h.milliseconds(row))
	row.Mismatch(ledger.HashMismatch, row.Fields[contentHash], digest[:])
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
			row.Report(ledger.LeftoverOutcome, "%s is set, and no hash covers it under this verdict.", v.Name).Field = string(v.Name)
		}
	}
	if f[verdict].Is("shadow") && f[result].Kind == formats.Null {
		breach(row, result, "a shadow row has a result")
	}
}

func breach(row *ledger.Row, field int, rule string) {
	name := row.Description.Fields[field].Name
	row.Report(ledger.SchemaViolation, "%s breaks a rule of the writer: %s.", name, rule).Field = name
}
