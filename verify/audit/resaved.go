package audit

import (
	"regexp"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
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
	unmatched := r.CountStatus(ledger.Differs) + r.Total(finding.ExportAltered)
	broken := r.Total(finding.BrokenLink, finding.RecordsMissing, finding.MissingParent, finding.DuplicateRecord)
	if !r.Table().Untyped || unmatched == 0 || r.CountStatus(ledger.Matches, ledger.MatchesInPart) > 0 || broken > 0 {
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
		columns = r.respelledTime()
	}
	r.Withdraw(finding.HashMismatch, finding.SignatureMismatch, finding.ProofMismatch, finding.SchemaViolation,
		finding.CopyDiffers, finding.ExportAltered, finding.NoHashHolds)
	if columns == nil {
		r.Report(0, finding.NoHashHolds,
			"The links hold and no hash does, so the export changed a hashed column in every row.")
		return
	}
	r.Report(0, finding.NoHashHolds,
		"The links hold and no hash does: the column %s has lost the writer's form, as when a spreadsheet saves it.",
		strings.Join(columns[:min(len(columns), 5)], ", "))
}

// programsTime matches a time as programs write it: ISO 8601 with its zone, or a count since 1970.
var programsTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$|^\d{9,}(\.\d+)?$`)

// respelledTime names the time column if it is not as programs write it.
func (r *run) respelledTime() []string {
	path, start := r.Description.Path(field.RoleTime), r.Table().Start
	if path == nil || len(start) == 0 {
		return nil
	}
	row := ledger.NewRow(r.Description, r.Table())
	row.Load(&formats.Record{Value: start[0].Clone()})
	if programsTime.Match(row.Role(field.RoleTime).Text) {
		return nil
	}
	return []string{strings.Join(path, ".")}
}
