package verify

import (
	"slices"

	"ledgerproof/internal/words"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Procedure is a check, and what came of it.
type Procedure struct {
	finding.Procedure
	Result ProcedureResult `json:"result,omitempty"`
	// Qualification says why a procedure without findings of its own is Qualified.
	Qualification string `json:"qualification,omitempty"`
}

// ProcedureResult is what came of a procedure.
type ProcedureResult string

// The results of a procedure.
const (
	NoException   ProcedureResult = "no-exception"
	HasFindings   ProcedureResult = "findings"
	Qualified     ProcedureResult = "qualified"
	NotPerformed  ProcedureResult = "not-performed"
	NothingTested ProcedureResult = "nothing-tested"
)

// A procedure is known by the findings that it can give, whichever writer lists it.

func gives(p *finding.Procedure, codes ...finding.Code) bool {
	return slices.ContainsFunc(codes, func(code finding.Code) bool { return slices.Contains(p.Codes, code) })
}

func recomputesHashes(p *finding.Procedure) bool {
	return gives(p, finding.HashMismatch, finding.SignatureMismatch)
}

func followsLinks(p *finding.Procedure) bool {
	return gives(p, finding.BrokenLink, finding.MissingParent)
}

func comparesSeal(p *finding.Procedure) bool { return gives(p, finding.SealChanged) }

func (r *run) commonProcedures() []finding.Procedure {
	reading := finding.Procedure{
		Name: "Read and validate each record", Tested: r.Len(),
		Formula: "Each record is whole, has no member twice, and satisfies the writer's JSON Schema.",
		Codes: []finding.Code{finding.SchemaViolation, finding.DuplicateKey, finding.UnreadableLine, finding.TornLine,
			finding.NoRecords, finding.OtherLedger, finding.Unused, finding.NotARecord, finding.Restored,
			finding.WALMissing},
	}
	if r.Table().Untyped {
		// This doubt takes the place of the schema violations in a re-saved file.
		reading.Codes = append(reading.Codes, finding.NoHashHolds)
	}
	procedures := []finding.Procedure{reading}
	if r.Table().Traits().WholeTables {
		procedures = append(procedures, finding.Procedure{
			Name: "Check that other programs see the same rows", Tested: r.Len(),
			Formula: "Each index agrees with the table, no trigger rewrites rows, " +
				"and loading a dump stores each row as it stands.",
			Codes: []finding.Code{finding.RowsDiffer, finding.MeddlingTrigger},
		})
	}
	if r.Table().Traits().Spreadsheet {
		procedures = append(procedures, finding.Procedure{
			Name: "Check that other programs see the same rows", Tested: r.Len(),
			Formula: "The sheet, its rows and its columns are not hidden, and no cell holds a formula.",
			Codes:   []finding.Code{finding.RowsDiffer},
		})
	}
	if r.options.Schema != nil {
		procedures = append(procedures, finding.Procedure{
			Name: "Validate against the supplied schema", Tested: r.Len(),
			Formula: "Each record, as stored, satisfies the schema that was supplied.",
			Codes:   []finding.Code{finding.OwnSchemaViolation},
		})
	}
	return procedures
}

// procedures gives each procedure its result, and each finding a procedure.
func (r *run) procedures(tallies []finding.Tally) []Procedure {
	listed := slices.Concat(r.commonProcedures(), r.chain.Procedures)
	others := finding.Procedure{
		Name: "Other checks", Tested: r.Len(),
		Formula: "The checks that no procedure above names. Each finding says what was compared.",
	}
	unplaced := false
	for _, tally := range tallies {
		if !r.place(tally.Code, listed) {
			others.Codes = append(others.Codes, tally.Code)
			unplaced = unplaced || tally.Severity != finding.Note
		}
	}
	if others.Codes != nil {
		listed = append(listed, others)
	}
	procedures := make([]Procedure, len(listed))
	for i := range listed {
		procedures[i] = r.resultOf(&listed[i], unplaced)
	}
	return procedures
}

// place adds a code to the procedures that it bears on, and reports whether any has it.
func (r *run) place(code finding.Code, procedures []finding.Procedure) (placed bool) {
	for i := range procedures {
		p := &procedures[i]
		if !gives(p, code) && r.bearsOn(code, p) {
			p.Codes = append(slices.Clip(p.Codes), code)
		}
		placed = placed || gives(p, code)
	}
	return placed
}

// bearsOn reports whether a finding of another procedure means that this one did not pass either.
func (r *run) bearsOn(code finding.Code, p *finding.Procedure) bool {
	switch {
	case followsLinks(p):
		// No link is followed across a gap.
		return code.Explain().Gap && code != finding.SealMissing || code == finding.StaleParent
	case comparesSeal(p):
		return code == finding.ColumnMissing || code == finding.ExpectationMissed && !r.Summary.Seal.Trusted
	}
	return false
}

func (r *run) resultOf(listed *finding.Procedure, unplaced bool) Procedure {
	p := Procedure{Procedure: *listed, Result: NoException}
	switch {
	case r.Total(p.Codes...) > 0:
		p.Result = HasFindings
	case p.Skipped != "":
		p.Result = NotPerformed
	case p.Tested == 0:
		p.Result = NothingTested
	default:
		p.Qualification = r.qualification(listed, unplaced)
	}
	if p.Qualification != "" {
		p.Result = Qualified
	}
	return p
}

// qualification says why a procedure that found nothing has still not shown that all is well.
func (r *run) qualification(p *finding.Procedure, unplaced bool) string {
	// Without a stored link or hash, only a recomputed hash ties a record to the one before.
	linksNeedHashes := followsLinks(p) && (!r.stores(field.RoleLink) || !r.stores(field.RoleHash))
	if recomputesHashes(p) || gives(p, finding.ProofMismatch) || linksNeedHashes {
		if unmatched := r.countUnmatched(); unmatched > 0 {
			return "It rests on hashes, and those of " + words.Plural(unmatched, "record") + " were not all confirmed."
		}
	}
	if linksNeedHashes && r.CountStatus(ledger.Matches) == 0 {
		return "The file lacks the links or the hashes, so no link was followed."
	}
	if unplaced {
		return "A finding under “Other checks” may bear on it."
	}
	lifted := slices.ContainsFunc(r.Summary.Attestations, func(use erasure.Use) bool { return use.Lifted > 0 })
	if lifted && (recomputesHashes(p) || followsLinks(p) || comparesSeal(p) || gives(p, finding.Gap, finding.Slice)) {
		return "It found nothing beyond what an erasure attestation accounts for."
	}
	return ""
}

func (r *run) stores(role field.Role) bool {
	path := r.Description.Path(role)
	return path != nil && r.Present(path[0]) > 0
}

// countUnmatched counts the records whose recomputed hashes do not all match, unless an attestation explains that.
func (r *run) countUnmatched() int {
	count := 0
	for position := 1; position <= r.Len(); position++ {
		e := r.At(position)
		if (e.Status() == ledger.Differs || e.Status() == ledger.MatchesInPart) && !e.Has(ledger.Attested) {
			count++
		}
	}
	return count
}
