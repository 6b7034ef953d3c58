package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

// Target is a file to write. The ending of its name chooses the container, and whether it is compressed.
type Target struct {
	Path  string
	Force bool
	// Inputs are the files that it may never replace.
	Inputs []string
}

// check refuses a target before any work is done.
func (t Target) check() (formats.Container, error) {
	container, err := formats.ContainerFor(t.Path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	return container, scratch.CheckOutput(t.Path, t.Force, t.Inputs...)
}

// Copy is a file that was written, with the check of its source and its own.
type Copy struct {
	Check
	Out  string `json:"out"`
	Copy Check  `json:"copy"`
	// Run is the run that was copied, or the new run of a fork.
	Run string `json:"run,omitzero"`
	// Between counts the records of other runs that the run's links lead through.
	Between int `json:"between,omitzero"`
	// Guarded counts the CSV cells that got an apostrophe, so that no spreadsheet runs them.
	Guarded int `json:"guarded,omitzero"`
}

// errRefused is wrapped by the error of a copy that would not be true to its source.
var errRefused = errors.New("nothing was written")

// plan is one way to write a copy.
type plan struct {
	formats.Layout
	// wanted chooses the records by position. It is nil for the whole ledger.
	wanted func(position int) bool
	// unpack is set if the writer's storage forms are undone.
	unpack bool
	// untabled is set if a table's nulls are left out and its JSON text and flags are parsed, in every field.
	untabled bool
	// edit, if set, changes a row with Row.Replace.
	edit func(*ledger.Row)
}

// newPlan lays out a copy. A part of a table drops what says how the table
// stores its values, since that is how a file claims to be the whole table.
func (l *Ledger) newPlan(container formats.Container, wanted func(position int) bool) plan {
	t, d := l.Table(), l.Description
	p := plan{Layout: formats.Layout{Container: container, Name: cmp.Or(d.Table, t.Name, "records")}, wanted: wanted}
	if t.Traits().Document && container.Traits().Document && wanted == nil {
		p.Name, p.Wrapper = t.Name, t.File.Wrapper
	}
	for _, column := range t.Columns {
		p.Columns = append(p.Columns, column.Name)
	}
	if t.Columns == nil {
		for _, f := range d.Fields {
			if l.Present(f.Name) > 0 || l.Len() == 0 {
				p.Columns = append(p.Columns, f.Name)
			}
		}
		p.Columns = append(p.Columns, l.Unlisted...)
	}
	isPacked := func(f *field.Field) bool { return isStorage(f) && l.Present(f.Name) > 0 }
	p.unpack = wanted != nil && slices.ContainsFunc(d.Fields, isPacked)
	if p.unpack {
		p.Columns = slices.DeleteFunc(p.Columns, func(name string) bool { return isStorage(fieldOf(d, []byte(name))) })
	}
	return p
}

func isStorage(f *field.Field) bool { return f.Group == field.GroupStorage }

// attempt writes a copy, checks it, and gives it its name unless accept gives an error.
func (l *Ledger) attempt(
	ctx context.Context, target Target, p plan, accept func(*verify.Summary) error,
) (*Copy, error) {
	if p.Container.Traits().Tabular && l.Table().Columns == nil && len(l.Unlisted) >= ledger.MaxUnlisted {
		return nil, fmt.Errorf("%w: the records have too many different members for a table; use JSON", errRefused)
	}
	out, err := scratch.NewOutput(target.Path, target.Force, target.Inputs...)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	written := &Copy{Check: l.check(), Out: target.Path}
	if written.Guarded, err = l.write(ctx, out, &p); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", target.Path, err)
	}
	// The seal is left out: its failures could stand in for one that the copy has lost.
	o := l.source.Options
	if p.wanted != nil {
		o.Attestations = nil // they speak of the whole ledger
	}
	options := verify.Options{Writer: o.Writer, Keys: o.Keys, Attestations: o.Attestations, Progress: o.Progress}
	checked, err := verify.Open(ctx, options, o.Input(out.Name()))
	if ctx.Err() != nil && err != nil {
		return nil, err
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), out.Name()+": ")
		return nil, fmt.Errorf("%w: as %s the copy cannot be read back (%s); %s",
			errRefused, p.Container.Title(), cause, l.exactForm())
	}
	checked.Summary.Name = target.Path
	checked.Result.Inputs[0].Name = target.Path
	written.Copy = checkOf(checked.Result)
	if err := errors.Join(checked.Close(), accept(checked.Summary)); err != nil {
		return nil, err
	}
	return written, scratch.Publish(out)
}

func newSink(out *scratch.Output, layout formats.Layout) (formats.Sink, error) {
	if formats.NamedGzip(out.Path) {
		return formats.NewGzipSink(out, layout)
	}
	return formats.NewSink(out.File, layout)
}

func (l *Ledger) write(ctx context.Context, out *scratch.Output, p *plan) (guarded int, err error) {
	sink, err := newSink(out, p.Layout)
	if err != nil {
		return 0, err
	}
	visitor := func() ledger.Visitor {
		encoder := sink.NewEncoder()
		shaper := l.newShaper(p)
		return ledger.Visitor{
			Row:    func(row *ledger.Row, e *ledger.Entry) { encoder.Add(shaper.shape(row, e)) },
			Commit: encoder.Flush,
		}
	}
	if p.unpack && !l.InFileOrder() {
		// A file that no longer claims to be the table is not sorted when it is read.
		err = l.inChainOrder(ctx, p.wanted, visitor())
	} else {
		err = l.Revisit(p.wanted, visitor)
	}
	guarded, closed := sink.Close()
	return guarded, cmp.Or(err, closed)
}

// inChainOrder is Revisit for one visitor, which sees decoded rows in chain order.
func (l *Ledger) inChainOrder(ctx context.Context, wanted func(position int) bool, visitor ledger.Visitor) error {
	if err := l.keepAlso(wanted); err != nil {
		return err
	}
	read := l.kept.reader()
	return l.numbered(ctx, func(position, _ int) error {
		if !wanted(position) {
			return nil
		}
		row, err := read(position)
		if err != nil {
			return err
		}
		visitor.Row(row, l.At(position))
		return visitor.Commit()
	})
}
