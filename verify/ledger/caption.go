package ledger

import (
	"regexp"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
)

var (
	totalsWord = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum(me)?|gesamt|totaal|totale)\b`)
	idOrTime   = regexp.MustCompile(`[0-9A-Fa-f]{8}|\d{4}-\d\d-\d\d|\d\d:\d\d`)
)

// isCaption is true of a table's row of totals or units, which has no hash, no id and no time.
func (r *Row) isCaption() bool {
	const shortestHash = 8
	if !r.Table.Untyped || len(r.Role(field.RoleHash).Text) > 2*shortestHash ||
		len(r.Role(field.RoleLink).Text) > 2*shortestHash {
		return false
	}
	_, numbered := r.Role(field.RoleSequence).Int()
	for i := range r.Items {
		v := &r.Items[i]
		if len(v.Items) > 0 || len(v.Text) > 40 || !formats.IsNumeral(v.Text) && idOrTime.Match(v.Text) {
			return false
		}
		numbered = numbered && !totalsWord.Match(v.Text)
	}
	return !numbered || r.Role(field.RoleHash).Empty() && r.Role(field.RoleLink).Empty() && r.onlyNumbers()
}

func (r *Row) onlyNumbers() bool {
	return !slices.ContainsFunc(r.Items, func(v formats.Value) bool {
		return len(v.Text) > 0 && !formats.IsNumeral(v.Text)
	})
}
