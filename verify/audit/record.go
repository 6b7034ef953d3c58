package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// checkRecords makes one worker's check of single records: the writer's hashes, then the schemas.
func (r *run) checkRecords() ledger.Visitor {
	checkHashes, own := r.outcome.Checker.Worker(), r.Description.Schema
	var quick *schema.Members
	if own != nil {
		quick = own.Members(r.Description.Names())
	}
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		checkHashes(row, e)
		if e.Has(ledger.Skipped) {
			return
		}
		if row.Repeated != nil {
			row.Report(finding.DuplicateKey, "The member %q occurs twice.", formats.Label(string(row.Repeated)))
		}
		if own != nil && !quick.Accept(&row.Value, row.Fields) {
			validate(row, own, finding.SchemaViolation)
		}
		if r.Schema != nil {
			// The user's schema describes the export as the user sees it.
			row.AsStored(func() { validate(row, r.Schema, finding.OwnSchemaViolation) })
		}
	}}
}

var errCutInCell = errors.New("the file ends inside its last cell, so it is cut off; ask for a complete copy")

func validate(row *ledger.Row, s *schema.Schema, code finding.Code) {
	const mostReported = 10
	violations := s.Validate(&row.Value)
	for _, v := range violations[:min(len(violations), mostReported)] {
		member, _, _ := strings.Cut(v.Path, ".")
		excused := slices.ContainsFunc(row.Excused(), func(f *field.Field) bool { return f.Name == member })
		if code == finding.SchemaViolation && excused {
			continue
		}
		if code == finding.SchemaViolation && row.OpenEnded && member == string(row.Items[len(row.Items)-1].Name) {
			row.Abort(errCutInCell)
		}
		path := fmt.Sprintf("%.120s", v.Path)
		row.Report(code, "%s breaks the schema rule %s.", cmp.Or(path, "The record"), v.Rule).Field = path
	}
}
