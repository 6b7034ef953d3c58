package anonymize

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"ledgerproof/formats"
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
}

// ErrFailedLedger is why a failed ledger is not erased: the copy would hide the failure.
var ErrFailedLedger = errors.New("the ledger has failed, and an erased copy would hide that; see `ledgerproof verify`")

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
func Copy(source string, out *os.File, plan Plan, options Options) (_ *statement.Attestation, err error) {
	if len(plan.Runs) == 0 && options.Subjects == nil {
		return nil, errors.New("say what to erase, with --run or --subjects-file")
	}
	t, err := newTrial(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = t.close(err, source, out.Name()) }()
	c := &copying{trial: t, Plan: plan, eraser: &eraser{finder: options.Subjects.newFinder()}}
	c.eraser.wholeStrings = plan.KeepHashes
	if t.before, err = t.open(source, options.Verify, c.choose); err != nil {
		return nil, err
	}
	if err := c.checkSource(); err != nil {
		return nil, err
	}
	if err := c.write(out); err != nil {
		return nil, err
	}
	if plan.Name == "" {
		plan.Name = out.Name()
	}
	if err := t.openAfter(out.Name(), plan.Name, ""); err != nil {
		return nil, err
	}
	if err := c.checkCopy(); err != nil {
		return nil, err
	}
	return t.result, t.run()
}

// choose marks the records to erase in the first pass, where all cores search.
func (c *copying) choose(*verify.Ledger) (verify.Hooks, error) {
	c.chosen = new(compact.Column[choice])
	return verify.Hooks{Visitor: func() ledger.Visitor {
		f := c.Subjects.newFinder()
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			held := f.holds(&row.Value)
			*c.chosen.At(row.Index) = choice{c.inRuns(row.Role(field.RoleRun)), held, held && f.inText(row)}
		}}
	}}, nil
}

func (c *copying) inRuns(run *formats.Value) bool {
	text := formats.CellText(run)
	return !run.Missing() && slices.ContainsFunc(c.Runs, func(name string) bool { return name == string(text) })
}

func (c *copying) checkSource() error {
	source := c.before
	switch _, canRehash := source.Checker.(rechain.Rehasher); {
	case source.Result.Verdict == finding.Failed:
		return ErrFailedLedger
	case source.Total(finding.KeyMissing) > 0:
		return errors.New("the chain is keyed, and without its key an edit would not show; give it with --hmac-key-file")
	case source.Summary.Holding == 0 && source.Count(ledger.Attested) == 0:
		return errors.New("no hash of the ledger holds, so nothing shows that it is as it was written; see `ledgerproof verify`")
	case !canRehash && !c.KeepHashes:
		return errors.New("this writer's chain cannot be recomputed; add --keep-hashes")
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
			return fmt.Errorf("the ledger has no run %s; `ledgerproof runs` lists them", c.Subjects.Hide(name, "--run %d", i+1))
		}
	}
	return nil
}

// checkCopy refuses a copy whose verdict misleads, in either direction.
func (c *copying) checkCopy() error {
	doubted := slices.ContainsFunc(c.before.Result.Tallies, func(t finding.Tally) bool {
		return t.Severity == finding.Doubt && !aboutEvidence(t.Code)
	})
	switch verdict := c.after.Result.Verdict; {
	case doubted && verdict == finding.Verified:
		return errors.New("the erasure would remove the ledger's doubts with the text, and the copy would verify; " +
			"settle them first, or erase the writer's own file")
	case verdict == finding.Failed && !c.KeepHashes && c.before.Summary.Attested == 0:
		return errors.New("the chain cannot be recomputed around the ledger's doubts without turning them into failures; add --keep-hashes")
	}
	return nil
}

// erasure decides what happens to each row.
func (c *copying) erasure() rechain.Erasure {
	source, wholeRuns := c.before, map[[8]byte]bool{}
	for position := 1; c.KeepHashes && source.Description.RedactsWholeRuns && position <= source.Len(); position++ {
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
