// Package browse looks inside a ledger: its runs, records and memory, how two
// runs or exports differ, and copies of it. Everything verifies as it reads,
// and works from the writer's description alone.
package browse

import (
	"errors"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

// Source is a ledger to read, and how to check it.
type Source struct {
	Path    string
	Options verify.Options
}

// Ledger is a checked ledger that is still open.
type Ledger struct {
	*verify.Ledger
	source Source
	runs   *ledger.Column[ledger.Tag] // by index
	kept   *spool
}

// open checks a ledger, and keeps the rows that keep chooses for reading in chain order.
func open(source Source, keep func(*ledger.Row) bool, extensions ...verify.Extension) (*Ledger, error) {
	l := &Ledger{source: source}
	options := source.Options
	options.Extensions = slices.Concat(options.Extensions, extensions, []verify.Extension{func(checked *verify.Ledger) (verify.Hooks, error) {
		err := l.kept.close()
		l.runs, l.kept = new(ledger.Column[ledger.Tag]), newSpool(checked.Chain)
		return verify.Hooks{Visitor: func() ledger.Visitor {
			spooler := l.kept.visitor()
			return ledger.Visitor{Commit: spooler.Commit, Row: func(row *ledger.Row, e *ledger.Entry) {
				*l.runs.At(row.Index) = ledger.TagOf(row.Role(ledger.RoleRun).Text)
				if keep != nil && keep(row) {
					spooler.Row(row, e)
				}
			}}
		}}, err
	}})
	var err error
	if l.Ledger, err = verify.Open(options, source.Path); err != nil {
		return nil, errors.Join(err, l.kept.close())
	}
	return l, nil
}

// Close releases the files.
func (l *Ledger) Close() error { return errors.Join(l.kept.close(), l.Ledger.Close()) }

// closeOnError is deferred by the functions that hand an open ledger to their caller.
func (l *Ledger) closeOnError(err *error) {
	if *err != nil {
		*err = errors.Join(*err, l.Close())
	}
}

// keepAlso reads again, for records that are known to be wanted only after the check.
func (l *Ledger) keepAlso(wanted func(position int) bool) error {
	return l.Revisit(wanted, l.repairer, l.kept.visitor)
}

// repairer makes a second reading of a table see what the first saw: the
// checker puts back what the container lost, where a hash proves it.
func (l *Ledger) repairer() ledger.Visitor {
	loose := func(f *ledger.Field) bool { return f.Loose }
	if c := l.Table().Container; !c.HasColumns() || c == formats.SQLite && !slices.ContainsFunc(l.Description.Fields, loose) {
		return ledger.Visitor{}
	}
	check := l.Checker.Worker()
	var scratch ledger.Entry
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		// Dropping a guarding apostrophe would hide a doubt.
		if !e.Has(ledger.Mismatched) && !l.Names(ledger.FormulaGuard, row.Index) {
			scratch = *e
			check(row, &scratch)
		}
	}}
}

// Check is the verdict that goes with everything that is shown.
type Check struct {
	Verdict  verify.Verdict   `json:"verdict"`
	Records  int              `json:"records"`
	Inputs   []verify.Input   `json:"inputs"`
	Findings []ledger.Finding `json:"findings"`
	Ledger   *verify.Summary  `json:"ledger"`
}

func (l *Ledger) check() Check { return checkOf(l.Result) }

func checkOf(r *verify.Result) Check {
	return Check{r.Verdict, r.Records, r.Inputs, r.Findings, r.Ledgers[0]}
}

// Integrity is what the check says of a record, or the worst of several.
type Integrity string

// The kinds of integrity, the worst first.
const (
	Failed    Integrity = "failed"
	Doubted   Integrity = "doubted"
	Unchecked Integrity = "unchecked" // no hash was recomputed
	Holds     Integrity = "holds"
)

// IntegrityOf returns the worst that the marks count.
func IntegrityOf(m verify.Marks) Integrity {
	switch {
	case m.Failed > 0:
		return Failed
	case m.Doubted > 0:
		return Doubted
	case m.Unchecked > 0:
		return Unchecked
	}
	return Holds
}

func integrityOf(e *ledger.Entry) Integrity {
	var marks verify.Marks
	marks.Count(e)
	if e.Has(ledger.Mismatched) && !e.Has(ledger.Holds) {
		marks.Unchecked++ // as under a wrong key, where no finding names the record
	}
	return IntegrityOf(marks)
}

// Cover says how much of a value is protected.
type Cover string

// The degrees of cover.
const (
	Covered   Cover = "full"
	Partly    Cover = "part"
	Uncovered Cover = "none"
)

// coverOf counts a seal only if it has every record.
func (l *Ledger) coverOf(f *ledger.Field) Cover {
	switch c := l.CoverageOf(f); {
	case c.Sealed && l.Summary.Seal.Unsealed == 0:
		return Covered
	case c.Protection == "none" || c.Protection == "seal":
		return Uncovered
	case c.Protection == string(ledger.CoverPart):
		return Partly
	}
	return Covered
}

// Roles has an entry for each role that the ledger's records fill, by its name in ledger.RoleNames.
type Roles map[string]Cover

func (l *Ledger) roles() Roles {
	roles := Roles{}
	for role, name := range ledger.RoleNames {
		if path := l.Description.Path(ledger.Role(role)); path != nil && l.Present(path[0]) > 0 {
			roles[name] = l.coverOf(l.Description.Field(ledger.Role(role)))
		}
	}
	return roles
}
