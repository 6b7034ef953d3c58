package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

// sampleSize is enough that one edited record cannot change who the writer seems to be.
const sampleSize = 16

var errNoLedger = errors.New("no hash-chained ledger was found in this file; " +
	"ask for an export that has the hash columns")

// choice is whose ledger some files hold.
type choice struct {
	tables []*formats.Table
	writer ledger.Writer
	doubts []finding.Finding
}

// candidate is a table and a writer that it may be checked by.
type candidate struct {
	table  *formats.Table
	writer ledger.Writer
	// fit is the share of the first records whose hash a recipe reproduces; 1 for any other writer.
	fit float64
}

// goodFit spares the search for a better recipe.
const goodFit = 0.5

// chooseFor decides whose ledger the files hold, before any check.
func chooseFor(ctx context.Context, files []*formats.File, options *Options) (choice, error) {
	best, err := chooseAmong(ctx, files, options)
	if err != nil {
		return choice{}, err
	}
	chosen := choice{writer: best.writer}
	for _, f := range files {
		t := best.table
		if t == nil || t.File != f {
			if t, err = tableOf(f, best.writer, options.Table); err != nil {
				return choice{}, inFile(f, files, err)
			}
		}
		chosen.tables = append(chosen.tables, t)
	}
	if options.Writer == nil {
		chosen.doubts, err = resemblance(chosen)
	}
	return chosen, err
}

func inFile(f *formats.File, files []*formats.File, err error) error {
	if len(files) > 1 {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return err
}

// chooseAmong goes by the largest of several rotated files, so that their order does not matter.
func chooseAmong(ctx context.Context, files []*formats.File, options *Options) (candidate, error) {
	if options.Writer != nil {
		return candidate{writer: options.Writer}, nil
	}
	if w := sealedRecipe(files[0], options); w != nil {
		return candidate{writer: w}, nil
	}
	largest := slices.MaxFunc(files, func(a, b *formats.File) int { return int(a.Source.Size() - b.Source.Size()) })
	chosen, err := choose(ctx, largest, options)
	if err != nil {
		return chosen, inFile(largest, files, err)
	}
	return chosen, nil
}

// choose takes the first table that a known writer fits, or else the one that a recipe can be inferred for.
func choose(ctx context.Context, f *formats.File, options *Options) (candidate, error) {
	var best candidate
	var unknown []*formats.Table
	for t, err := range f.Tables() {
		if err != nil {
			return best, err
		}
		if options.Table != "" && !t.Named(options.Table) {
			continue
		}
		known, err := knownWriter(t, options)
		switch {
		case err != nil && t.Name == "" && unknown != nil: // the wrapper, read as one record
		case err != nil || known.fit >= goodFit:
			return known, err
		case known.writer != nil && (best.writer == nil || known.fit > best.fit):
			best = known
			fallthrough
		default:
			unknown = append(unknown, t)
		}
	}
	return inferAmong(ctx, unknown, best, options)
}

// knownWriter returns the main writer of a table, or else the built-in recipe that has its fields and fits best.
func knownWriter(t *formats.Table, options *Options) (best candidate, err error) {
	sample, err := t.Sample(sampleSize)
	if err != nil {
		return best, err
	}
	for _, w := range mainWriters {
		if w.Recognise(t, sample) {
			return candidate{t, w, 1}, nil
		}
	}
	if len(sample) == 0 && t.Traits().Document && t.Name == "" {
		return candidate{t, nobody{}, 1}, nil
	}
	for _, w := range recipe.Builtin() {
		if options.NoBuiltinRecipes || w.FieldsFound(t, sample) < 1 {
			continue
		}
		fit, err := w.Fit(t, options.Keys)
		if err != nil {
			return best, err
		}
		if best.writer == nil || fit > best.fit {
			best = candidate{t, w, fit}
		}
	}
	if best.writer != nil {
		best.table, err = preferredTable(t, best.writer, options.Table)
	}
	return best, err
}

// tableOf finds the first table that a writer knows as its own.
func tableOf(f *formats.File, w ledger.Writer, name string) (*formats.Table, error) {
	for t, err := range f.Tables() {
		if err != nil {
			return nil, err
		}
		if name != "" && !t.Named(name) {
			continue
		}
		sample, err := t.Sample(sampleSize)
		if err != nil {
			return nil, err
		}
		if w.Recognise(t, sample) || len(sample) == 0 && t.Traits().Document && t.Name == "" {
			return preferredTable(t, w, name)
		}
	}
	return nil, fmt.Errorf("this is not a ledger of the writer %s: it lacks that writer's fields", w.Name())
}

// preferredTable returns the table that a recipe names, if the file has it,
// since that is the one that the writer reads.
func preferredTable(found *formats.Table, w ledger.Writer, name string) (*formats.Table, error) {
	r, isRecipe := w.(*recipe.Writer)
	if !isRecipe || name != "" || r.Records() == "" || found.Name == "" || found.Named(r.Records()) {
		return found, nil
	}
	proper, err := found.File.Table(r.Records())
	if proper == nil {
		return found, err
	}
	sample, err := proper.Sample(sampleSize)
	if proper.Computed || w.Recognise(proper, sample) {
		return proper, err
	}
	return found, err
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
			recognises := func(w ledger.Writer) bool { return w.Recognise(t, sample) }
			if len(sample) > 0 && slices.ContainsFunc(writers, recognises) {
				r.chain.Report(0, finding.OtherLedger, "%.60q was checked, and %.60q looks like a ledger too.",
					part.Table.Name, t.Name)
			}
		}
	}
	return nil
}
