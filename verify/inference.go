package verify

import (
	"cmp"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

// infer works out a recipe for the table that looks most like a chain. A
// built-in recipe that has its fields stays the choice unless that fits better.
func infer(tables []*formats.Table, known choice, options *Options) (choice, error) {
	var best *recipe.Unknown
	for _, t := range tables {
		if known.table != nil && t != known.table {
			continue
		}
		u, err := recipe.Examine(t)
		if err != nil {
			return known, err
		}
		if best == nil || u.Evidence > best.Evidence {
			best = u
		}
	}
	var inferred *recipe.Writer
	var err error
	if best != nil {
		inferred, err = best.Infer(options.Keys, searchBudget(known, options))
	}
	switch {
	case err != nil:
		return known, err
	case inferred == nil && known.writer == nil:
		return known, errNoLedger
	case inferred == nil || known.writer != nil && !inferred.Complete():
		return known, nil
	}
	if known.fit > 0 {
		if fit, err := inferred.Fit(best.Table, options.Keys); fit <= known.fit {
			return known, err
		}
	}
	return choice{best.Table, inferred, 1}, nil
}

// searchBudget is small where a built-in recipe has the fields and only its key is missing.
func searchBudget(known choice, options *Options) int {
	if w, isRecipe := known.writer.(*recipe.Writer); isRecipe && w.Keyed() && len(options.Keys) == 0 {
		return recipe.QuickSearch
	}
	return recipe.FullSearch
}

// sealedRecipe returns the inferred recipe that the seal or a trusted attestation was made by, if it still fits.
// Inferring again could give other words for the same rules, once the ledger has grown.
func sealedRecipe(f *formats.File, options *Options) ledger.Writer {
	var text string
	attested := slices.IndexFunc(options.Attestations, func(a *Attestation) bool { return a.Trusted })
	if s := options.Seal; s != nil && s.Signature.Intact && s.Inferred {
		text = s.Recipe
	} else if attested >= 0 {
		text = options.Attestations[attested].Recipe
	}
	w, err := recipe.Parse([]byte(text))
	if err != nil || !w.Describe().Inferred {
		return nil
	}
	// Whatever keeps this from working is reported by the check that follows.
	t, err := tableOf(f, w, options.Table)
	if err != nil {
		return nil
	}
	if known, _ := knownWriter(t, options); known.fit >= goodFit {
		return nil
	}
	// An erasure that keeps the hashes can leave none that holds.
	if fit, _ := w.Fit(t, options.Keys); fit == 0 && w.Complete() && !w.Keyed() && attested < 0 {
		return nil
	}
	return w.Unconfirmed()
}

// checkChosen checks by a writer that the file itself led to. Such a file must
// not escape a main writer's rules by hashing that writer's fields in another way.
func checkChosen(files []*formats.File, tables []*formats.Table, w ledger.Writer, options *Options) (*Ledger, error) {
	if _, isRecipe := w.(*recipe.Writer); isRecipe {
		sample, err := tables[0].Sample(sampleSize)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(mainWriters, func(main ledger.Writer) bool { return hasNearlyAllFields(tables[0], sample, main) }); i >= 0 {
			options = doubtingRecipe(options, mainWriters[i])
		}
		return checkTables(files, tables, w, options)
	}
	l, err := checkTables(files, tables, w, options)
	if err != nil || l.Result.Verdict != finding.Failed || l.Summary.Holding > 0 || l.Count(ledger.Mismatched) == 0 {
		return l, err
	}
	u, err := recipe.Examine(tables[0])
	if err != nil {
		return nil, err
	}
	other, err := u.Infer(options.Keys, recipe.QuickSearch)
	if other == nil || !other.Complete() || !slices.Equal(other.Describe().Path(field.RoleHash), l.Description.Path(field.RoleHash)) {
		return l, err
	}
	return checkTables(files, tables, other, doubtingRecipe(options, w))
}

func hasNearlyAllFields(t *formats.Table, sample []formats.Record, w ledger.Writer) bool {
	var names []string
	for _, f := range w.Describe().Fields {
		if f.Group != field.GroupStorage {
			names = append(names, f.Name)
		}
	}
	return 4*ledger.CountNames(t, sample, names...) >= 3*len(names)
}

func doubtingRecipe(options *Options, resembled ledger.Writer) *Options {
	doubting := *options
	doubting.Extensions = append(slices.Clip(options.Extensions), func(l *Ledger) (Hooks, error) {
		return Hooks{Check: func() error {
			l.Report(0, finding.ForeignRecipe, "The records have nearly all the fields of %s, and are not hashed as it hashes them.",
				cmp.Or(resembled.Describe().Title, resembled.Name()))
			return nil
		}}, nil
	})
	return &doubting
}
