package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/schema"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
)

// run is the check of one ledger under one writer.
type run struct {
	*Ledger
	options *Options
	given   ledger.Given
	hooks   []Hooks
	beside  []sideFile
	inputs  []Input
	ends    ends
}

type sideFile struct {
	*formats.File
	kind string
}

func checkTables(files []*formats.File, tables []*formats.Table, w ledger.Writer, options *Options) (*Ledger, error) {
	r := &run{options: options, Ledger: &Ledger{Chain: ledger.NewChain(w.Describe(), tables...), Writer: w, Summary: &Summary{}, files: files}}
	defer func() {
		for _, f := range r.beside {
			_ = f.Close() // only read
		}
	}()
	for _, step := range []func() error{r.start, r.read, r.judge, r.conclude} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return r.Ledger, nil
}

func (r *run) start() (err error) {
	o := r.options
	if len(o.Keys) > 0 {
		r.given.Keys.Give(o.Keys)
	}
	if o.AnchorKey != nil {
		r.given.AnchorKey.Give(o.AnchorKey)
	}
	if err := r.openBeside("events", o.Events, &r.given.Events); err != nil {
		return err
	}
	if err := r.openBeside("anchors", o.Anchors, &r.given.Anchors); err != nil {
		return err
	}
	if r.Checker, err = r.Writer.Start(r.Chain, &r.given); err != nil {
		return err
	}
	extensions := o.Extensions
	if len(o.Attestations) > 0 {
		extensions = append([]Extension{relyOn(o.Attestations, o.Seal)}, extensions...)
	}
	if o.Seal != nil {
		extensions = append([]Extension{o.Seal.compare}, extensions...)
	}
	if o.Population {
		extensions = append(slices.Clip(extensions), countPopulation(o.Period))
	}
	for _, extension := range extensions {
		hooks, err := extension(r.Ledger)
		if err != nil {
			return err
		}
		r.hooks = append(r.hooks, hooks)
	}
	return nil
}

func (r *run) openBeside(kind, path string, evidence *ledger.Evidence[*formats.File]) error {
	if path == "" {
		return nil
	}
	f, err := formats.OpenJSON(path, formats.Options{Stdin: r.options.Stdin}, kind == "events")
	if err != nil {
		return fmt.Errorf("--%s %s: %w", kind, path, err)
	}
	r.beside = append(r.beside, sideFile{f, kind})
	evidence.Give(f)
	return nil
}

// read is stage one.
func (r *run) read() error {
	visitors := []func() ledger.Visitor{r.recordChecks, r.ends.visitor(r.Chain)}
	if r.options.Progress != nil {
		visitors = append(visitors, r.progress)
	}
	for _, hooks := range r.hooks {
		if hooks.Visitor != nil {
			visitors = append(visitors, hooks.Visitor)
		}
	}
	if err := r.Read(visitors...); err != nil {
		return err
	}
	for _, f := range r.files {
		if err := r.finish(f, "ledger"); err != nil {
			return err
		}
	}
	r.orderParts()
	r.Arrange()
	return nil
}

func (r *run) finish(f *formats.File, kind string) error {
	inputs, err := f.Finish()
	for _, input := range inputs {
		r.inputs, kind = append(r.inputs, Input{input, kind}), "sidecar"
	}
	return err
}

func (r *run) recordChecks() ledger.Visitor {
	hash, own := r.Checker.Worker(), r.Description.Schema
	var quick *schema.Members
	if own != nil {
		quick = own.Members(r.Description.Names())
	}
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		if hash(row, e); e.Has(ledger.Skipped) {
			return
		}
		if row.Repeated != nil {
			row.Report(finding.DuplicateKey, "The member %q occurs twice.", formats.Label(string(row.Repeated)))
		}
		if own != nil && !quick.Accept(&row.Value, row.Fields) {
			validate(row, own, finding.SchemaViolation)
		}
		if r.options.Schema != nil {
			// The user's schema describes the export as the user sees it.
			row.AsStored(func() { validate(row, r.options.Schema, finding.OwnSchemaViolation) })
		}
	}}
}

func validate(row *ledger.Row, s *schema.Schema, code finding.Code) {
	violations := s.Validate(&row.Value)
	for _, v := range violations[:min(len(violations), 10)] {
		top, _, _ := strings.Cut(v.Path, ".")
		if code == finding.SchemaViolation && row.Excused(top) {
			continue
		}
		if row.OpenEnded && code == finding.SchemaViolation && top == string(row.Items[len(row.Items)-1].Name) {
			row.Abort(errors.New("the file ends inside its last cell, so it is cut off; ask for a complete copy"))
		}
		subject := "The record"
		if v.Path = fmt.Sprintf("%.120s", v.Path); v.Path != "" {
			subject = v.Path
		}
		row.Report(code, "%s breaks the schema rule %s.", subject, v.Rule).Field = v.Path
	}
}

func (r *run) progress() ledger.Visitor {
	var last *ledger.Row
	return ledger.Visitor{
		Row: func(row *ledger.Row, _ *ledger.Entry) { last = row },
		Commit: func() error {
			if last != nil {
				r.options.Progress(last.Index+1, last.Table.Progress())
			}
			last = nil
			return nil
		},
	}
}

// judge is stage two.
func (r *run) judge() error {
	if err := r.Checker.CheckChain(); err != nil {
		return err
	}
	if r.Len() == 0 {
		r.Report(0, finding.NoRecords, "The file holds no records.")
	}
	if err := r.reportOddities(); err != nil {
		return err
	}
	r.ReportRepairs()
	r.reportMissingFiles()
	r.excuseRespelledColumns()
	r.reportUnused()
	if err := r.reportOtherLedgers(); err != nil {
		return err
	}
	if err := r.ends.complete(r.Chain); err != nil {
		return err
	}
	r.judgeExpectations()
	for _, hooks := range r.hooks {
		if hooks.Check != nil {
			if err := hooks.Check(); err != nil {
				return err
			}
		}
	}
	for _, f := range r.beside {
		input, err := f.Source.Checksum()
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		r.inputs = append(r.inputs, Input{input, f.kind})
	}
	return nil
}

func (r *run) reportUnused() {
	g := &r.given
	flags := []string{"--hmac-key-file", "--anchor-key-file", "--events", "--anchors"}
	for i, unused := range []bool{g.Keys.Unused(), g.AnchorKey.Unused(), g.Events.Unused(), g.Anchors.Unused()} {
		if unused {
			r.Report(0, finding.Unused, "%s was given, and nothing in this check uses it.", flags[i])
		}
	}
}

// reportOtherLedgers keeps a sound decoy from vouching for the table beside it.
func (r *run) reportOtherLedgers() error {
	if r.options.Table != "" {
		return nil
	}
	writers := append(Writers(), r.Writer)
	for _, part := range r.Parts {
		for t, err := range part.Table.File.Tables() {
			if err != nil {
				return err
			}
			if t == part.Table || t.Name == "" || part.Table.Name == "" {
				continue
			}
			sample, _ := t.Sample(sampleSize) // a table that cannot be read is no ledger
			if len(sample) > 0 && slices.ContainsFunc(writers, func(w ledger.Writer) bool { return w.Recognise(t, sample) }) {
				r.Report(0, finding.OtherLedger, "%.60q was checked, and %.60q looks like a ledger too.", part.Table.Name, t.Name)
			}
		}
	}
	return nil
}
