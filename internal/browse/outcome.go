package browse

import (
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// blocked is the outcome that stands for every stopped step, whatever the writer calls one.
const blocked = "blocked"

func outcomeOf(row *ledger.Row) string { return string(formats.CellText(row.Role(field.RoleOutcome))) }

func hasOutcome(row *ledger.Row, outcome string) bool {
	return outcomeOf(row) == outcome || outcome == blocked && verify.IsBlocked(row)
}

// outcomeApplies refuses an outcome that no record has, unless the writer is known to use it.
// A recipe does not say which words its writer uses, so there only the records can tell.
func (f *Filter) outcomeApplies(l *Ledger) error {
	d := l.Description
	if f.Outcome == blocked && d.Path(field.RoleBlocked) != nil {
		return l.require(field.RoleBlocked, "outcome")
	}
	if err := l.require(field.RoleOutcome, "outcome"); err != nil {
		return err
	}
	var known []string
	if d.Recipe == "" {
		known = slices.Clone(d.Outcomes)
	}
	matched := f.Record == "" && l.any(l.kept.has)
	if matched || slices.Contains(known, f.Outcome) {
		return nil
	}
	return l.findOutcome(f.Outcome, known)
}

// findOutcome reads the ledger again. If no record has the outcome, the error names others.
func (l *Ledger) findOutcome(outcome string, others []string) error {
	const most = 12
	found := false
	err := l.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		found = found || hasOutcome(row, outcome)
		if own := outcomeOf(row); own != "" && len(others) < most && !slices.Contains(others, own) {
			others = append(others, own)
		}
		return nil
	})
	switch {
	case err != nil || found:
		return err
	case len(others) == 0:
		return fmt.Errorf("no record has the outcome %.80q, or any other", outcome)
	}
	return fmt.Errorf("no record has the outcome %.80q; the outcomes here include %s", outcome, quoteAll(others))
}
