package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/seal"
)

// Difference is how two runs, or two exports of one ledger, differ.
type Difference struct {
	// Verdict is the worse of the two sides'.
	Verdict finding.Verdict `json:"verdict"`
	Before  Check           `json:"before"`
	After   Check           `json:"after"`
	Roles   Roles           `json:"cover"`
	// Totals are the sums of the two runs, if runs are compared.
	Totals  []Sum          `json:"totals,omitzero"`
	Changes Stream[Change] `json:"changes"`
	// Counts are complete once Changes has been read.
	Counts *ChangeCounts `json:"counts"`

	ledgers []*Ledger
}

// Close releases the files.
func (d *Difference) Close() (err error) {
	for _, l := range d.ledgers {
		err = errors.Join(err, l.Close())
	}
	return err
}

// openBoth opens the one or two sources of a comparison.
func openBoth(count int, openOne func(i int) (*Ledger, error)) (d *Difference, before, after *Ledger, err error) {
	d = &Difference{Counts: new(ChangeCounts)}
	for i := range count {
		if after, err = openOne(i); err != nil {
			return nil, nil, nil, errors.Join(err, d.Close())
		}
		d.ledgers = append(d.ledgers, after)
	}
	before = d.ledgers[0]
	if a, b := before.Description, after.Description; a.Name != b.Name && before.Len() > 0 && after.Len() > 0 {
		err = fmt.Errorf("%s is read as %s and %s as %s; only ledgers of one writer can be compared",
			before.source.Path, a.Title, after.source.Path, b.Title)
		return nil, nil, nil, errors.Join(err, d.Close())
	}
	d.Verdict = before.Result.Verdict.Worse(after.Result.Verdict)
	d.Before, d.After = before.check(), after.check()
	d.Roles = after.roles()
	return d, before, after, nil
}

func (d *Difference) report(change *Change, yield func(*Change) error) error {
	d.Counts.add(change.Kind)
	if change.Kind == "" {
		return nil
	}
	return yield(change)
}

// DiffRuns compares two runs step by step: of one ledger, or one from each of
// two. A node's nth step is paired with its nth. The caller closes the result.
func DiffRuns(ctx context.Context, sources []Source, queries [2]string) (*Difference, error) {
	d, before, after, err := openBoth(len(sources), func(i int) (*Ledger, error) {
		return open(ctx, sources[i], func(row *ledger.Row) bool {
			return mayBeIn(row, queries[i]) || len(sources) == 1 && mayBeIn(row, queries[1])
		})
	})
	if err != nil {
		return nil, err
	}
	var sides [2]side
	var nodes [2][]compact.Tag
	for i, l := range []*Ledger{before, after} {
		var total Sum
		if sides[i], nodes[i], total, err = l.runSide(queries[i]); err != nil {
			return nil, errors.Join(err, d.Close())
		}
		d.Totals = append(d.Totals, total)
	}
	c := &comparer{before: sides[0], after: sides[1], ignored: differsInEveryRun}
	d.Changes = func(yield func(*Change) error) error {
		return align(nodes[0], nodes[1], func(p pair) error {
			change, err := c.compare(ctx, p)
			if err != nil {
				return err
			}
			return d.report(change, yield)
		})
	}
	return d, nil
}

func (l *Ledger) runSide(query string) (s side, nodes []compact.Tag, sum Sum, err error) {
	chosen, err := l.findRun(query)
	if err != nil {
		return s, nil, sum, err
	}
	s = side{l, l.kept.reader(), func(step int) (int, int) { return chosen.positions[step-1], step }}
	total := l.newTotal(chosen.name)
	for _, position := range chosen.positions {
		row, err := s.read(position)
		if err != nil {
			return s, nil, sum, err
		}
		l.addTo(total, row)
		nodes = append(nodes, compact.TagOf(formats.CellText(row.Role(nodeRole(l.Description)))))
	}
	return s, nodes, l.sumOf(total), nil
}

// differsInEveryRun is true of the fields that say which record this is and when, and not what it did.
func differsInEveryRun(f *field.Field) bool {
	return f.Group == field.GroupHashes || slices.ContainsFunc(f.Roles, func(role field.Role) bool {
		return role <= field.RoleTime || role == field.RoleDuration
	})
}

// DiffExports compares two exports of one ledger record by record. The caller closes the result.
func DiffExports(ctx context.Context, earlier, later Source) (*Difference, error) {
	sources := []Source{earlier, later}
	contents := new([2]compact.Column[compact.Tag])
	d, before, after, err := openBoth(len(sources), func(i int) (*Ledger, error) {
		return open(ctx, sources[i], nil, tagContents(&contents[i]))
	})
	if err != nil {
		return nil, err
	}
	var differing []pair
	wanted := [2][]bool{make([]bool, before.Len()+1), make([]bool, after.Len()+1)}
	lastShared := 0
	_ = align(before.identities(), after.identities(), func(p pair) error { // it only passes on this function's error
		shared := p.before != 0 && p.after != 0
		if shared {
			lastShared = p.after
		}
		if shared && !p.moved && *contents[0].At(before.Index(p.before)) == *contents[1].At(after.Index(p.after)) {
			d.Counts.Unchanged++
		} else {
			differing = append(differing, p)
			wanted[0][p.before], wanted[1][p.after] = true, true
		}
		return nil
	})
	var sides [2]side
	for i, l := range d.ledgers {
		sides[i] = side{l, l.kept.reader(), func(position int) (int, int) { return position, 0 }}
		if err := l.keepAlso(func(position int) bool { return wanted[i][position] }); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	c := &comparer{before: sides[0], after: sides[1]}
	d.Changes = func(yield func(*Change) error) error {
		for _, p := range differing {
			change, err := c.compare(ctx, p)
			if err != nil {
				return err
			}
			if change.Kind == Added && p.after > lastShared {
				change.Kind = Appended
			}
			if err := d.report(change, yield); err != nil {
				return err
			}
		}
		return nil
	}
	return d, nil
}

// identities say which record is which in another export: by id or, without
// one, by link, which an edit of the record leaves alone.
func (l *Ledger) identities() []compact.Tag {
	tags := make([]compact.Tag, l.Len())
	for i := range tags {
		tags[i] = cmp.Or(l.At(i+1).ID, l.At(i+1).Link)
	}
	return tags
}

// tagContents gives each record a tag of its canonical values, whatever their order.
func tagContents(contents *compact.Column[compact.Tag]) verify.Extension {
	return func(*verify.Ledger) (verify.Hooks, error) {
		return verify.Hooks{Visitor: func() ledger.Visitor {
			var text []byte
			tag := func(f *field.Field, v *formats.Value) compact.Tag {
				text = seal.Canonical(text[:0], f, v)
				if len(text) == 0 || f.Group == field.GroupStorage {
					return 0
				}
				text = append(text, v.Name...)
				return compact.TagOf(text)
			}
			return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
				var sum compact.Tag
				for i := range row.Items {
					sum += tag(fieldOf(row.Description, row.Items[i].Name), &row.Items[i])
				}
				*contents.At(row.Index) = sum
			}}
		}}, nil
	}
}
