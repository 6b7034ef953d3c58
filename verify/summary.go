package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// Every ledger has these limits.
var commonLimits = []string{
	"Nothing shows that the content is true, that the stated times are real, or that every event was logged.",
}

func (r *run) conclude() error {
	findings, tallies, err := r.Conclude()
	if err != nil {
		return err
	}
	s, d, t := r.Summary, r.Description, r.Table()
	s.Verdict = finding.Verified
	for _, tally := range tallies {
		s.Verdict = s.Verdict.Worse(finding.VerdictOf(tally.Severity))
	}
	var names []string
	for _, part := range r.Parts {
		names = append(names, part.Table.File.Path)
	}
	s.Name, s.Container, s.Table = strings.Join(names, ", "), t.Container, fmt.Sprintf("%.60s", t.Name)
	s.Writer, s.WriterTitle, s.Recipe, s.Inferred, s.Keys = d.Name, d.Title, d.Recipe, d.Inferred, len(r.options.Keys)
	s.Records, s.Holding, s.Redacted = r.Len(), r.Count(ledger.Holds), r.Count(ledger.IsRedacted)
	s.Failed, s.Doubted, s.Attested = r.Count(ledger.Failed), r.Count(ledger.Doubted), r.Count(ledger.Attested)
	if s.Records > 0 {
		s.First, s.Last, s.Head, s.HeadPins = r.ends.first.name(1), r.ends.last.name(s.Records), r.ends.head(), r.HeadCovers
	}
	r.markFurtherHashes()
	r.countSealed()
	s.Pins = r.References
	s.Completeness = r.completeness()
	s.Tallies = tallies
	s.Coverage = r.coverage()
	s.Procedures = r.procedures(tallies)
	s.Limits = slices.Concat(d.Limits, commonLimits)
	if limit := s.CompletenessLimit(); limit != "" {
		s.Limits = slices.Insert(s.Limits, 0, limit)
	}
	r.Result = &Result{Verdict: s.Verdict, Records: s.Records, Ledgers: []*Summary{s}, Inputs: slices.Concat(r.inputs, r.options.Inputs),
		Tallies: append([]finding.Tally{}, tallies...), Findings: findings}
	for _, hooks := range r.hooks {
		if hooks.Finish != nil {
			if err := hooks.Finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *end) name(position int) string {
	return cmp.Or(field.Identifier(&formats.Value{Kind: formats.String, Text: e.id}), strconv.Itoa(position))
}

func (s *ends) head() string { return field.Digest(&formats.Value{Text: s.last.hash}) }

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
