package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/verify/audit"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// run turns the options into the job for one ledger, and its outcome into a Result.
type run struct {
	*Ledger
	chain    *ledger.Chain
	options  *Options
	beside   openFiles
	kinds    []string // of the files beside the ledger
	ends     ends
	reach    reach
	reliance *erasure.Reliance
	hooks    []Hooks
}

func check(ctx context.Context, chosen choice, overlaps map[*formats.Table]int, options *Options) (*Ledger, error) {
	r := &run{Ledger: &Ledger{Writer: chosen.writer, Summary: &Summary{}}, options: options}
	defer func() { _ = r.beside.close() }() // they are only read
	evidence, err := r.evidence(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := audit.Run(audit.Job{
		Tables:   chosen.tables,
		Writer:   chosen.writer,
		Doubts:   chosen.doubts,
		Overlaps: overlaps,
		Evidence: evidence,
		Schema:   options.Schema,
		Extend:   r.stages,
	})
	if err != nil {
		return nil, err
	}
	r.Checker = outcome.Checker
	return r.Ledger, r.describe(outcome)
}

func (r *run) evidence(ctx context.Context) (given ledger.Given, err error) {
	o := r.options
	if len(o.Keys) > 0 {
		given = append(given, &ledger.Evidence{Kind: ask.Key, Keys: o.Keys})
	}
	if o.AnchorKey != nil {
		given = append(given, &ledger.Evidence{Kind: ask.AnchorKey, Keys: [][]byte{o.AnchorKey}})
	}
	for _, side := range []struct {
		option     ask.Option
		kind, path string
	}{{ask.Events, "events", o.Events}, {ask.Anchors, "anchors", o.Anchors}} {
		if side.path == "" {
			continue
		}
		f, err := formats.ReadJSON(ctx, o.Input(side.path), side.option == ask.Events)
		if err != nil {
			return nil, ask.For(side.option, fmt.Errorf("the %s in %s: %w", side.kind, side.path, err))
		}
		r.beside, r.kinds = append(r.beside, f), append(r.kinds, side.kind)
		given = append(given, &ledger.Evidence{Kind: side.option, File: f})
	}
	return given, nil
}

// stages lists what runs beside the writer's own check. An
// attestation's comes after the seal's, whose findings it lifts.
func (r *run) stages(chain *ledger.Chain) ([]audit.Stage, error) {
	o := r.options
	r.chain, r.Records = chain, chain.Records
	stages := []audit.Stage{
		{Check: r.reportOtherLedgers},
		{Visitor: r.ends.visitor(r.Records), Check: r.compareReferences},
	}
	if o.Progress != nil {
		stages = append(stages, audit.Stage{Visitor: r.progress})
	}
	sealed, err := r.sealStages()
	if err != nil {
		return nil, err
	}
	stages = append(stages, sealed...)
	if len(o.Attestations) > 0 {
		r.reliance = erasure.Rely(chain, o.Attestations, r.Comparison)
		stages = append(stages, audit.Stage{Visitor: r.reliance.Visitor, Check: r.reliance.Check})
	}
	extensions := o.Extensions
	if o.Population {
		extensions = append(slices.Clip(extensions), countPopulation(o.Period))
	}
	for _, extension := range extensions {
		hooks, err := extension(r.Ledger)
		if err != nil {
			return nil, err
		}
		r.hooks = append(r.hooks, hooks)
		stages = append(stages, audit.Stage{Visitor: hooks.Visitor})
	}
	return stages, nil
}

func (r *run) sealStages() (stages []audit.Stage, err error) {
	o := r.options
	if o.Continues != nil {
		if r.seam, err = seal.Continue(r.chain, o.Continues); err != nil {
			return nil, err
		}
		stages = append(stages, audit.Stage{Visitor: r.seam.Visitor, Prepare: r.seam.Prepare, Check: r.seam.Check})
	}
	if o.Seal == nil && !o.PrunedBefore.IsZero() {
		return nil,
			ask.For(ask.Seal, errors.New("only a seal from before can show which records were pruned; give one"))
	} else if o.Seal == nil {
		return stages, nil
	}
	c := seal.Compare(r.chain, o.Seal)
	if !o.PrunedBefore.IsZero() {
		err = c.AllowPruning(o.PrunedBefore)
	}
	r.Comparison = c
	return append(stages, audit.Stage{Visitor: c.Visitor, Prepare: c.Prepare, Check: c.Check}), err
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
