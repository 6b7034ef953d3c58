package verify

import (
	"fmt"

	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// CoverageOf says what protected a field in this check. A hash that could not
// be recomputed protected nothing, and a seal counts only if it has every record.
func (l *Ledger) CoverageOf(f *field.Field) Coverage {
	s := l.Summary
	c := Coverage{Field: f.Name, Protection: string(f.Cover), By: f.By}
	c.Sealed = s.Seal != nil && s.Seal.Trusted && s.Seal.Covered == s.Records
	recomputed := s.Holding > 0 || l.Total(finding.HashMismatch, finding.SignatureMismatch) > 0
	if f.Cover != field.CoverNone && recomputed {
		return c
	}
	c.Protection = "none"
	if c.Sealed {
		c.Protection = "seal"
	}
	if f.Cover != field.CoverNone {
		c.By = "no hash could be recomputed"
	}
	return c
}

func (r *run) coverage() []Coverage {
	var all []Coverage
	var add func(name string, f *field.Field)
	add = func(name string, f *field.Field) {
		c := r.CoverageOf(f)
		c.Field = name
		all = append(all, c)
		for _, part := range f.Parts {
			if part.Cover != f.Cover {
				add(name+"."+part.Name, part)
			}
		}
	}
	for _, f := range r.Description.Fields {
		if r.Present(f.Name) > 0 && f.Group != field.GroupStorage {
			add(f.Name, f)
		}
	}
	for _, name := range r.Unlisted {
		add(fmt.Sprintf("%.60s", name), &r.Description.Others)
	}
	return all
}
