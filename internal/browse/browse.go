// Package browse looks inside a ledger: its runs, records and memory, how two
// runs or exports differ, and copies of it. Everything verifies as it reads,
// and works from the writer's description alone.
package browse

import (
	"context"
	"errors"
	"slices"

	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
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
	runs   *compact.Column[compact.Tag] // by index
	// kept has the rows that are to be shown, and repaired those that the checker mended.
	kept, repaired *spool
}

// open checks a ledger, and keeps the rows that keep chooses for reading in chain order.
func open(ctx context.Context, source Source, keep func(*ledger.Row) bool, more ...verify.Extension) (*Ledger, error) {
	l := &Ledger{source: source}
	spooling := func(checked *verify.Ledger) (verify.Hooks, error) {
		err := l.closeSpools()
		l.runs = new(compact.Column[compact.Tag])
		l.kept = newSpool(checked.Records)
		l.repaired = newSpool(checked.Records)
		return verify.Hooks{Visitor: func() ledger.Visitor { return l.visitor(keep) }}, err
	}
	options := source.Options
	options.Extensions = slices.Concat(options.Extensions, more, []verify.Extension{spooling})
	var err error
	if l.Ledger, err = verify.Open(ctx, options, options.Input(source.Path)); err != nil {
		return nil, errors.Join(err, l.closeSpools())
	}
	return l, nil
}

func (l *Ledger) visitor(keep func(*ledger.Row) bool) ledger.Visitor {
	kept, repaired := l.kept.visitor(), l.repaired.visitor()
	return ledger.Visitor{Row: func(row *ledger.Row, e *ledger.Entry) {
		*l.runs.At(row.Index) = compact.TagOf(row.Run())
		if keep != nil && keep(row) {
			kept.Row(row, e)
		}
		if row.Repaired() {
			repaired.Row(row, e)
		}
	}, Commit: func() error { return errors.Join(kept.Commit(), repaired.Commit()) }}
}

func (l *Ledger) closeSpools() error { return errors.Join(l.kept.close(), l.repaired.close()) }

// Close releases the files.
func (l *Ledger) Close() error { return errors.Join(l.closeSpools(), l.Ledger.Close()) }

// closeOnError is deferred by the functions that hand an open ledger to their caller.
func (l *Ledger) closeOnError(err *error) {
	if *err != nil {
		*err = errors.Join(*err, l.Close())
	}
}

// keepAlso reads again, for records that are known to be wanted only after the check.
func (l *Ledger) keepAlso(wanted func(position int) bool) error {
	lacking := func(position int) bool { return wanted(position) && !l.kept.has(position) }
	return l.Revisit(lacking, l.repairer, l.kept.visitor)
}

// repairer makes a second reading see the repairs of the first.
func (l *Ledger) repairer() ledger.Visitor {
	read := l.repaired.reader()
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		if !l.repaired.has(row.Position) {
			return
		}
		repaired, err := read(row.Position)
		if err != nil {
			row.Abort(err)
			return
		}
		for i := range min(len(row.Items), len(repaired.Items)) {
			row.Replace(&row.Items[i], repaired.Items[i])
		}
	}}
}

// Check is the verdict that goes with everything that is shown.
type Check struct {
	Verdict  finding.Verdict   `json:"verdict"`
	Records  int               `json:"records"`
	Inputs   []verify.Input    `json:"inputs"`
	Findings []finding.Finding `json:"findings"`
	Ledger   *verify.Summary   `json:"ledger"`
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
	Unchecked Integrity = "unchecked" // not all of its hashes were recomputed and match
	Matches   Integrity = "holds"
)

// worstIntegrity returns the worst that the marks count.
func worstIntegrity(m verify.Marks) Integrity {
	switch {
	case m.Failed > 0:
		return Failed
	case m.Doubted > 0:
		return Doubted
	case m.Unconfirmed() > 0:
		return Unchecked
	}
	return Matches
}

func integrityOf(e *ledger.Entry) Integrity {
	var marks verify.Marks
	marks.Count(e)
	return worstIntegrity(marks)
}

// Cover says how much of a value is protected.
type Cover string

// The degrees of cover.
const (
	Covered   Cover = "full"
	Partly    Cover = "part"
	Uncovered Cover = "none"
)

// coverOf says how much of a field is protected in every record.
func (l *Ledger) coverOf(f *field.Field) Cover {
	c := l.CoverageOf(f)
	switch {
	case c.Sealed:
		return Covered
	case c.Protection == "none":
		return Uncovered
	case c.Protection == string(field.CoverPart):
		return Partly
	}
	return Covered
}

// Roles has an entry for each role that the ledger's records fill, by its name in field.RoleNames.
type Roles map[string]Cover

// fills reports whether any record has the field with a role.
func (l *Ledger) fills(role field.Role) bool {
	path := l.Description.Path(role)
	return path != nil && l.Present(path[0]) > 0
}

func (l *Ledger) roles() Roles {
	roles := Roles{}
	for role, name := range field.RoleNames {
		if l.fills(field.Role(role)) {
			roles[name] = l.coverOf(l.Description.Field(field.Role(role)))
		}
	}
	return roles
}
