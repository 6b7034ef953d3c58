package verify

import (
	"fmt"
	"slices"
	"strings"

	"ledgerproof/verify/audit"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// Every ledger has these limits.
var commonLimits = []string{
	"Nothing shows that the content is true, that the stated times are real, or that every event was logged.",
}

// describe words an outcome as the ledger's Summary and Result. It decides nothing.
func (r *run) describe(outcome *audit.Outcome) error {
	r.summarise(outcome)
	inputs, err := r.inputs(outcome)
	if err != nil {
		return err
	}
	r.Result = &Result{
		Verdict:  outcome.Verdict,
		Records:  r.Len(),
		Inputs:   inputs,
		Ledgers:  []*Summary{r.Summary},
		Tallies:  append([]finding.Tally{}, outcome.Tallies...),
		Findings: outcome.Findings,
	}
	for _, hooks := range r.hooks {
		if hooks.Finish == nil {
			continue
		}
		if err := hooks.Finish(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) summarise(outcome *audit.Outcome) {
	s, d := r.Summary, r.Description
	var names []string
	for _, part := range r.Parts {
		names = append(names, part.Table.File.Path)
	}
	*s = Summary{
		Name:        strings.Join(names, ", "),
		Files:       names,
		Verdict:     outcome.Verdict,
		Writer:      d.Name,
		WriterTitle: d.Title,
		Recipe:      d.Recipe,
		Inferred:    d.Inferred,
		Container:   r.Table().Container,
		Table:       fmt.Sprintf("%.60s", r.Table().Name),
		Keys:        len(r.options.Keys),
		Records:     r.Len(),
		Holding:     r.CountStatus(ledger.Matches),
		Failed:      r.Count(ledger.Failed),
		Doubted:     r.Count(ledger.Doubted),
		Redacted:    r.Count(ledger.IsRedacted),
		Attested:    r.Count(ledger.Attested),
		Pins:        r.chain.References,
		Tallies:     outcome.Tallies,
	}
	if d.Recipe != "" {
		// Under a recipe this counts the chain's own hash, and stored reports are compared by it.
		s.Holding += r.CountStatus(ledger.MatchesInPart)
	}
	if s.Records > 0 {
		s.First, s.Last = r.ends.first.name(1), r.ends.last.name(s.Records)
		s.Head, s.HeadPins = r.ends.head(), r.chain.HeadCovers
	}
	if r.reliance != nil {
		s.Attestations, s.Limits = r.reliance.Uses, r.reliance.Limits()
	}
	if r.Comparison != nil {
		s.Seal, s.Limits = &r.Comparison.Use, append(s.Limits, r.Comparison.Limits()...)
	}
	if r.seam != nil {
		s.Continues, s.Limits = r.seam.Line(), append(s.Limits, r.seam.Limits()...)
	}
	s.Completeness = r.completeness()
	if limit := s.CompletenessLimit(); limit != "" {
		s.Limits = append(s.Limits, limit)
	}
	s.Limits = slices.Concat(s.Limits, d.Limits, commonLimits)
	s.Coverage = r.coverage()
	s.Procedures = r.procedures(outcome.Tallies)
}

// inputs lists the files that the result rests on.
func (r *run) inputs(outcome *audit.Outcome) (inputs []Input, err error) {
	for _, checksums := range outcome.Checksums {
		inputs = append(inputs, Input{checksums[0], "ledger"})
		for _, sidecar := range checksums[1:] {
			inputs = append(inputs, Input{sidecar, "sidecar"})
		}
	}
	for i, f := range r.beside {
		checksum, err := f.Source.Checksum()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		inputs = append(inputs, Input{checksum, r.kinds[i]})
	}
	inputs = append(inputs, r.options.Inputs...)
	for _, given := range []*seal.Seal{r.options.Seal, r.options.Continues} {
		if given != nil {
			inputs = append(inputs, Input{given.Checksum, "seal"})
		}
	}
	for _, a := range r.options.Attestations {
		inputs = append(inputs, Input{a.Checksum, "attestation"})
	}
	return inputs, nil
}
