package verify

import (
	"cmp"
	"context"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/infer"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
)

// inferAmong works out a recipe for the table that looks most like a chain. A
// built-in recipe that has its fields stays the choice unless that fits better.
func inferAmong(ctx context.Context, tables []*formats.Table, known candidate, options *Options) (candidate, error) {
	var best *infer.Unknown
	for _, t := range tables {
		if known.table != nil && t != known.table {
			continue
		}
		u, err := infer.Examine(t)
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
		inferred, err = best.Infer(ctx, options.Keys, searchBudget(known, options))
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
	return candidate{best.Table, inferred, 1}, nil
}

// searchBudget is small where a built-in recipe has the fields and only its key is missing.
func searchBudget(known candidate, options *Options) int {
	if w, isRecipe := known.writer.(*recipe.Writer); isRecipe && w.Keyed() && len(options.Keys) == 0 {
		return infer.QuickSearch
	}
	return infer.FullSearch
}

// sealedRecipe returns the inferred recipe that the seal or a trusted attestation was made by, if it still fits.
// Inferring again could give other words for the same rules, once the ledger has grown.
func sealedRecipe(f *formats.File, options *Options) ledger.Writer {
	var text string
	attested := slices.IndexFunc(options.Attestations, func(a *erasure.Attestation) bool { return a.Trusted })
	if s := cmp.Or(options.Seal, options.Continues); s != nil && s.Signature.Intact && s.Inferred {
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
	// An erasure that keeps the hashes can leave none that matches.
	if fit, _ := w.Fit(t, options.Keys); fit == 0 && w.Complete() && !w.Keyed() && attested < 0 {
		return nil
	}
	return w.Unconfirmed()
}

// resemblance doubts a recipe that the file itself led to, if the records are nearly a main
// writer's. A file must not escape that writer's rules by hashing its fields in another way.
func resemblance(chosen choice) ([]finding.Finding, error) {
	if _, isRecipe := chosen.writer.(*recipe.Writer); !isRecipe {
		return nil, nil
	}
	sample, err := chosen.tables[0].Sample(sampleSize)
	for _, main := range mainWriters {
		if hasNearlyAllFields(chosen.tables[0], sample, main) {
			return foreignRecipe(main), err
		}
	}
	return nil, err
}

// reconsider looks for a recipe where a main writer's hash matches in no record. It returns nil if there is none.
func reconsider(ctx context.Context, chosen choice, l *Ledger, options *Options) (*choice, error) {
	_, isRecipe := chosen.writer.(*recipe.Writer)
	differing := l.CountStatus(ledger.Differs, ledger.MatchesInPart)
	if isRecipe || l.Result.Verdict != Failed || l.Summary.Holding > 0 || differing == 0 {
		return nil, nil
	}
	u, err := infer.Examine(chosen.tables[0])
	if err != nil {
		return nil, err
	}
	other, err := u.Infer(ctx, options.Keys, infer.QuickSearch)
	if other == nil || !other.Complete() ||
		!slices.Equal(other.Describe().Path(field.RoleHash), l.Description.Path(field.RoleHash)) {
		return nil, err
	}
	return &choice{tables: chosen.tables, writer: other, doubts: foreignRecipe(chosen.writer)}, nil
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

func foreignRecipe(resembled ledger.Writer) []finding.Finding {
	return []finding.Finding{finding.New(finding.ForeignRecipe,
		"The records have nearly all the fields of %s, and are not hashed as it hashes them.",
		resembled.Describe().Title)}
}
