package anonymize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/rechain"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// Plan says what to erase, besides Options.Subjects.
type Plan struct {
	// Runs lose all their erasable text.
	Runs []string
	// KeepHashes leaves every hash as it is, where the chain would be recomputed.
	KeepHashes bool
	// Name is what the attestation calls the copy, if that is not its present name.
	Name string
	// Extensions read along with the check of the copy, which spares a pass to seal it.
	Extensions []verify.Extension
	// Found, if set, is given the matches in the source before anything is erased.
	Found func(*Matches)
}

// ErrFailedLedger is why a failed ledger is not erased: the copy would hide the failure.
var ErrFailedLedger = errors.New("the ledger has failed, and an erased copy would hide that; " +
	"see `ledgerproof verify`")

// copying is the making of one erased copy.
type copying struct {
	*trial
	Plan
	eraser *eraser
	// chosen says, by index, why a record is erased.
	chosen *compact.Column[choice]
}

type choice struct{ byRun, bySubject, inText bool }

// Copy writes an erased copy of a ledger to an empty file, and tests that
// erasure as Attest does. After an error the file's content must be discarded.
func Copy(source string, out *os.File, plan Plan, options Options) (*statement.Attestation, error) {
	return CopyContext(context.Background(), source, out, plan, options)
}

// CopyContext is Copy that ends with its context.
func CopyContext(
	ctx context.Context, source string, out *os.File, plan Plan, options Options,
) (*statement.Attestation, error) {
	if len(plan.Runs) == 0 && options.Subjects == nil {
		return nil, ask.For(ask.Subjects, errors.New("say what to erase: a run, or a list of identifiers"))
	}
	t, err := newTrial(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := t.copy(source, out, plan); err != nil {
		return nil, err
	}
	return t.result, nil
}

func (t *trial) copy(source string, out *os.File, plan Plan) (err error) {
	defer func() { err = t.close(err, source, out.Name()) }()
	c := &copying{trial: t, Plan: plan, eraser: &eraser{finder: t.Subjects.newFinder()}}
	c.eraser.wholeStrings = plan.KeepHashes
	if t.before, err = t.open(source, t.Verify, c.choose); err != nil {
		return err
	}
	if err := c.checkSource(); err != nil {
		return err
	}
	if plan.Found != nil && t.Subjects != nil {
		found, err := t.survey(t.before, func(index int) bool { return c.chosen.At(index).bySubject })
		if err != nil {
			return err
		}
		plan.Found(found)
	}
	if err := c.write(out); err != nil {
		return err
	}
	t.search.clean = c.isClean
	if err := t.openAfter(out.Name(), cmp.Or(plan.Name, out.Name()), "", plan.Extensions...); err != nil {
		return err
	}
	if err := c.checkCopy(); err != nil {
		return err
	}
	return t.run()
}

// isClean reports whether a record of the copy is, but for its hashes, one in which the first pass found nobody.
func (c *copying) isClean(index int) bool {
	return !c.differsInContent(index) && !c.chosen.At(index).bySubject
}

// choose marks the records to erase in the first pass, where all cores search.
func (c *copying) choose(*verify.Ledger) (verify.Hooks, error) {
	c.chosen = new(compact.Column[choice])
	return verify.Hooks{Visitor: func() ledger.Visitor {
		f := c.newFinder()
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			held := f.holds(&row.Value)
			*c.chosen.At(row.Index) = choice{c.inRuns(row.Role(field.RoleRun)), held, held && f.inText(row)}
			if held {
				c.opening.kept.keep(row)
			}
		}}
	}}, nil
}

func (c *copying) inRuns(run *formats.Value) bool {
	text := formats.CellText(run)
	return !run.Missing() && slices.ContainsFunc(c.Runs, func(name string) bool { return name == string(text) })
}

func (c *copying) checkSource() error {
	source := c.before
	_, canRehash := source.Checker.(rechain.Rehasher)
	switch {
	case source.Result.Verdict == finding.Failed:
		return ErrFailedLedger
	case source.Total(finding.KeyMissing) > 0:
		return ask.For(ask.Key, errors.New("the chain is keyed, and without its key an edit would not show; give it"))
	case source.Summary.Holding == 0 && source.Count(ledger.Attested) == 0:
		return errors.New("no hash of the ledger matches, so nothing shows that it is as it was written; " +
			"see `ledgerproof verify`")
	case !canRehash && !c.KeepHashes:
		return ask.For(ask.KeepHashes, errors.New("this writer's chain cannot be recomputed; keep the hashes"))
	case c.cases != nil:
		return nil // a case's run may be in another ledger
	}
	present := map[[8]byte]bool{}
	for position := 1; position <= source.Len(); position++ {
		if c.chosen.At(source.Index(position)).byRun {
			present[source.record(position).digest.Run()] = true
		}
	}
	digester := seal.NewDigester(c.salt, source.Description, nil)
	for i, name := range c.Runs {
		if !present[digester.RunTag([]byte(name))] {
			shown := c.Subjects.Hide(name, "run %d", i+1)
			return fmt.Errorf("the ledger has no run %s; `ledgerproof runs` lists them", shown)
		}
	}
	return nil
}

// checkCopy refuses a copy whose verdict misleads, in either direction.
func (c *copying) checkCopy() error {
	doubted := slices.ContainsFunc(c.before.Result.Tallies, func(t finding.Tally) bool {
		return t.Severity == finding.Doubt && !aboutEvidence(t.Code)
	})
	verdict := c.after.Result.Verdict
	switch {
	case doubted && verdict == finding.Verified:
		return errors.New("the erasure would remove the ledger's doubts with the text, and the copy would verify; " +
			"settle them first, or erase the writer's own file")
	case verdict == finding.Failed && !c.KeepHashes && c.before.Summary.Attested == 0:
		return ask.For(ask.KeepHashes, errors.New("the chain cannot be recomputed around the ledger's doubts "+
			"without turning them into failures; keep the hashes"))
	}
	return nil
}

// erasure decides what happens to each row.
func (c *copying) erasure() rechain.Erasure {
	source, wholeRuns := c.before, map[[8]byte]bool{}
	byRuns := c.KeepHashes && source.Description.RedactsWholeRuns
	for position := 1; byRuns && position <= source.Len(); position++ {
		if c.chosen.At(source.Index(position)).inText {
			wholeRuns[source.record(position).digest.Run()] = true
		}
	}
	return rechain.Erasure{
		Erase: func(row *ledger.Row) bool {
			chosen, withText := c.chosen.At(row.Index), wholeRuns[source.records.At(row.Index).digest.Run()]
			c.eraser.all = chosen.byRun
			return (chosen.byRun || chosen.bySubject || withText) && c.eraser.eraseRow(row, withText)
		},
		Text: func(row *ledger.Row) []byte {
			if values := c.eraser.storedChanges(row); values != nil {
				return row.Table.Rewritten(row.Record, values)
			}
			return row.Raw
		},
	}
}
