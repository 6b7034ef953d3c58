package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ledgerproof/formats"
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
	s.Verdict = Verified
	for _, tally := range tallies {
		s.Verdict = s.Verdict.Worse(VerdictOf(tally.Severity))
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
		s.First, s.Last, s.Head, s.HeadPins = r.ends.first.name(1), r.ends.last.name(s.Records), r.ends.head(), r.HeadPins
	}
	s.Pins, s.Tallies, s.Coverage = r.Pins, tallies, r.coverage()
	s.Procedures, s.Limits = slices.Concat(r.commonProcedures(), r.Procedures), slices.Concat(d.Limits, commonLimits)
	if len(s.Pins) == 0 {
		s.Limits = slices.Insert(s.Limits, 0, "Completeness is not established: nothing outside the file pins it, so records cut from the end would not show.")
	}
	r.Result = &Result{Verdict: s.Verdict, Records: s.Records, Ledgers: []*Summary{s}, Inputs: slices.Concat(r.inputs, r.options.Inputs),
		Tallies: append([]ledger.Tally{}, tallies...), Findings: findings}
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
	return cmp.Or(ledger.Identifier(&formats.Value{Kind: formats.String, Text: e.id}), strconv.Itoa(position))
}

func (s *ends) head() string { return ledger.Digest(&formats.Value{Text: s.last.hash}) }

func (r *run) commonProcedures() []ledger.Procedure {
	procedures := []ledger.Procedure{{
		Name: "Read and validate each record", Tested: r.Len(),
		Formula: "Each record is whole, has no member twice, and satisfies the writer's JSON Schema.",
		Codes: []ledger.Code{ledger.SchemaViolation, ledger.DuplicateKey, ledger.UnreadableLine, ledger.TornLine,
			ledger.NoRecords, ledger.OtherLedger, ledger.Unused},
	}}
	if r.options.Schema != nil {
		procedures = append(procedures, ledger.Procedure{Name: "Validate against the supplied schema", Tested: r.Len(),
			Formula: "Each record, as stored, satisfies the schema given with --schema.", Codes: []ledger.Code{ledger.OwnSchemaViolation}})
	}
	return procedures
}

// CoverageOf says what protected a field in this check: a hash that could not
// be recomputed protected nothing.
func (l *Ledger) CoverageOf(f *ledger.Field) Coverage {
	c := Coverage{Field: f.Name, Protection: string(f.Cover), By: f.By, Sealed: l.Summary.Seal != nil && l.Summary.Seal.Trusted}
	if recomputed := l.Summary.Holding > 0 || l.Total(ledger.HashMismatch, ledger.SignatureMismatch) > 0; f.Cover == ledger.CoverNone || !recomputed {
		if c.Protection = "none"; f.Cover != ledger.CoverNone {
			c.By = "no hash could be recomputed"
		}
		if c.Sealed {
			c.Protection = "seal"
		}
	}
	return c
}

func (r *run) coverage() []Coverage {
	var all []Coverage
	var add func(name string, f *ledger.Field)
	add = func(name string, f *ledger.Field) {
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
		if r.Present(f.Name) > 0 && f.Group != ledger.GroupStorage {
			add(f.Name, f)
		}
	}
	for _, name := range r.Unlisted {
		add(fmt.Sprintf("%.60s", name), &r.Description.Others)
	}
	return all
}
