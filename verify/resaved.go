package verify

import (
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

var oddityCodes = map[formats.OddityKind]finding.Code{
	formats.RowsDiffer: finding.RowsDiffer,
	formats.Meddling:   finding.MeddlingTrigger,
	formats.WALMissing: finding.WALMissing,
	formats.Padded:     finding.NotARecord,
	formats.Retyped:    finding.Restored,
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
	unmatched := r.Count(ledger.Mismatched) + r.Total(finding.ExportAltered)
	broken := r.Total(finding.BrokenLink, finding.RecordsMissing, finding.MissingParent, finding.DuplicateRecord)
	if !r.Table().Untyped || unmatched == 0 || r.Count(ledger.Holds|ledger.HoldsInPart) > 0 || broken > 0 {
		return
	}
	var columns []string
	for _, f := range slices.Concat(r.Listed(finding.ExportAltered), r.Listed(finding.SchemaViolation)) {
		if f.Field != "" && !slices.Contains(columns, f.Field) {
			columns = append(columns, f.Field)
		}
	}
	if columns == nil && r.Total(finding.NoHashHolds) > 0 {
		return
	}
	if columns == nil {
		columns = r.ends.respelledTime(r.Description)
	}
	r.Withdraw(finding.HashMismatch, finding.SignatureMismatch, finding.ProofMismatch, finding.SchemaViolation,
		finding.CopyDiffers, finding.ExportAltered, finding.NoHashHolds)
	if columns == nil {
		r.Report(0, finding.NoHashHolds, "The links hold and no hash does, so the export changed a hashed column in every row.")
		return
	}
	r.Report(0, finding.NoHashHolds, "The links hold and no hash does: the column %s has lost the writer's form, as when a spreadsheet saves it.",
		strings.Join(columns[:min(len(columns), 5)], ", "))
}
