package rules

import (
	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Require reports the records that lack a field which others have, and returns
// the fields that all lack: an export left those out.
func Require(c *ledger.Chain, names ...string) (omitted []string, err error) {
	var patchy []string
	for _, name := range names {
		if count := c.Present(name); count == 0 && c.Len() > 0 {
			omitted = append(omitted, name)
		} else if count < c.Len() {
			patchy = append(patchy, name)
		}
	}
	if patchy == nil {
		return omitted, nil
	}
	return omitted, c.Revisit(nil, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			for _, name := range patchy {
				if row.Fields[c.Description.Index(name)] == formats.None {
					row.Report(finding.SchemaViolation, `%s breaks the rule "required": the other records have it.`,
						name).Field = name
				}
			}
		}}
	})
}
