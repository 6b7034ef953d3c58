package verify

import (
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
)

var oddityCodes = map[formats.OddityKind]ledger.Code{
	formats.RowsDiffer: ledger.RowsDiffer,
	formats.Meddling:   ledger.MeddlingTrigger,
	formats.WALMissing: ledger.WALMissing,
	formats.Padded:     ledger.NotARecord,
	formats.Retyped:    ledger.Restored,
}

// reportOddities says what the containers show beside their records.
func (r *run) reportOddities() error {
	for _, part := range r.Parts {
		oddities, err := part.Table.Oddities()
		if err != nil {
			return err
		}
		for _, oddity := range oddities {
			r.Report(0, oddityCodes[oddity.Kind], "%s", oddity.Sentence)
		}
	}
	return nil
}

// excuseRespelledColumns knows a table that a spreadsheet has re-saved: the links
// hold and no hash does. That is one doubt, which accuses no record.
func (r *run) excuseRespelledColumns() {
	unmatched := r.Count(ledger.Mismatched) + r.Total(ledger.ExportAltered)
	broken := r.Total(ledger.BrokenLink, ledger.RecordsMissing, ledger.MissingParent, ledger.DuplicateRecord)
	if !r.Table().Untyped || unmatched == 0 || r.Count(ledger.Holds|ledger.HoldsInPart) > 0 || broken > 0 {
		return
	}
	var columns []string
	for _, f := range slices.Concat(r.Listed(ledger.ExportAltered), r.Listed(ledger.SchemaViolation)) {
		if f.Field != "" && !slices.Contains(columns, f.Field) {
			columns = append(columns, f.Field)
		}
	}
	if columns == nil && r.Total(ledger.NoHashHolds) > 0 {
		return
	}
	if columns == nil {
		columns = r.ends.respelledTime(r.Description)
	}
	r.Withdraw(ledger.HashMismatch, ledger.SignatureMismatch, ledger.ProofMismatch, ledger.SchemaViolation,
		ledger.CopyDiffers, ledger.ExportAltered, ledger.NoHashHolds)
	if columns == nil {
		r.Report(0, ledger.NoHashHolds, "The links hold and no hash does, so the export changed a hashed column in every row.")
		return
	}
	r.Report(0, ledger.NoHashHolds, "The links hold and no hash does: the column %s has lost the writer's form, as when a spreadsheet saves it.",
		strings.Join(columns[:min(len(columns), 5)], ", "))
}
