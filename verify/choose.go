package verify

import (
	"errors"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

// sampleSize is enough that one edited record cannot change who the writer seems to be.
const sampleSize = 16

var errNoLedger = errors.New("no hash-chained ledger was found in this file; ask for an export that has the hash columns")

// choice is a table and the writer to check it by.
type choice struct {
	table  *formats.Table
	writer ledger.Writer
	// fit is the share of the first records whose hash a recipe reproduces; 1 for any other writer.
	fit float64
}

// goodFit spares the search for a better recipe.
const goodFit = 0.5

// checkFiles decides whose ledger the files hold, and checks it.
func checkFiles(files []*formats.File, options *Options) (*Ledger, error) {
	chosen, err := chooseAmong(files, options)
	if err != nil {
		return nil, err
	}
	var tables []*formats.Table
	for _, f := range files {
		t := chosen.table
		if t == nil || t.File != f {
			if t, err = tableOf(f, chosen.writer, options.Table); err != nil {
				return nil, inFile(f, files, err)
			}
		}
		tables = append(tables, t)
	}
	if options.Writer != nil {
		return checkTables(files, tables, chosen.writer, options)
	}
	return checkChosen(files, tables, chosen.writer, options)
}

func inFile(f *formats.File, files []*formats.File, err error) error {
	if len(files) > 1 {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return err
}

// chooseAmong goes by the largest of several rotated files, so that their order does not matter.
func chooseAmong(files []*formats.File, options *Options) (choice, error) {
	if options.Writer != nil {
		return choice{writer: options.Writer}, nil
	}
	if w := sealedRecipe(files[0], options); w != nil {
		return choice{writer: w}, nil
	}
	largest := slices.MaxFunc(files, func(a, b *formats.File) int { return int(a.Source.Size() - b.Source.Size()) })
	chosen, err := choose(largest, options)
	if err != nil {
		return chosen, inFile(largest, files, err)
	}
	return chosen, nil
}

// choose takes the first table that a known writer fits, or else the one that a recipe can be inferred for.
func choose(f *formats.File, options *Options) (choice, error) {
	var best choice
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
	return infer(unknown, best, options)
}

// knownWriter returns the main writer of a table, or else the built-in recipe that has its fields and fits best.
func knownWriter(t *formats.Table, options *Options) (best choice, err error) {
	sample, err := t.Sample(sampleSize)
	if err != nil {
		return best, err
	}
	for _, w := range mainWriters {
		if w.Recognise(t, sample) {
			return choice{t, w, 1}, nil
		}
	}
	if len(sample) == 0 && t.Container == formats.JSON && t.Name == "" {
		return choice{t, nobody{}, 1}, nil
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
			best = choice{t, w, fit}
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
		if w.Recognise(t, sample) || len(sample) == 0 && t.Container == formats.JSON && t.Name == "" {
			return preferredTable(t, w, name)
		}
	}
	return nil, fmt.Errorf("this is not a ledger of the writer %s: it lacks that writer's fields", w.Name())
}

// preferredTable returns the table that a recipe names, if the file has it, since that is the one that the writer reads.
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
