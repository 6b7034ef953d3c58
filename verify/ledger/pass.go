package ledger

import (
	"errors"
	"fmt"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
)

// Visitor sees rows on one core. Row is called for each record of a batch, and
// then Commit, which runs alone and in file order. Either may be nil.
type Visitor struct {
	Row    func(*Row, *Entry)
	Commit func() error
}

// MaxUnlisted bounds the names that are remembered for the coverage table.
const MaxUnlisted = 200

// Read is the first pass. It makes an Entry for each record, and shows both to
// the visitors. Each function returns one worker's visitor.
func (c *Chain) Read(visitors ...func() Visitor) error {
	for _, part := range c.Parts {
		part.First = c.read
		err := part.Table.Scan(nil, func() formats.Worker {
			w := c.newWorker(part, visitors)
			return formats.Worker{Work: w.readBatch, Commit: w.commitFirst}
		})
		if err != nil {
			return c.inPart(part, err)
		}
	}
	c.reportRepairs()
	return nil
}

func (c *Records) inPart(part *Part, err error) error {
	if len(c.Parts) > 1 {
		return fmt.Errorf("%s: %w", part.Table.File.Path, err)
	}
	return err
}

// Revisit reads the wanted records again, on all cores and in file order.
// With a nil wanted it reads all. Stretches with none are passed over.
func (c *Records) Revisit(wanted func(position int) bool, visitors ...func() Visitor) error {
	wantedIndex := func(index int) bool {
		position := c.Position(index)
		return position > 0 && (wanted == nil || wanted(position))
	}
	for _, part := range c.Parts {
		// Deciding first lets the visitors change the entries that wanted looks at.
		chosen, found := make([]bool, part.Count), false
		for i := range chosen {
			chosen[i] = wantedIndex(part.First + i)
			found = found || chosen[i]
		}
		if !found {
			continue
		}
		err := part.Table.Scan(func(first, count int) bool { return slices.Contains(chosen[first:first+count], true) },
			func() formats.Worker {
				w := c.newWorker(part, visitors)
				return formats.Worker{Work: func(b *formats.Batch) error {
					return w.revisitBatch(b, chosen)
				}, Commit: w.commit}
			})
		if err != nil {
			return c.inPart(part, err)
		}
	}
	return nil
}

type worker struct {
	chain    *Chain
	part     *Part
	row      *Row
	visitors []Visitor
	present  []int
	unlisted []string
}

func (c *Records) newWorker(part *Part, visitors []func() Visitor) *worker {
	w := &worker{chain: c.chain, part: part, row: NewRow(c.Description, part.Table),
		present: make([]int, len(c.present))}
	w.row.base, w.row.tabular = part.First, part.Table.Columns != nil
	for _, visitor := range visitors {
		w.visitors = append(w.visitors, visitor())
	}
	return w
}

func (w *worker) visit(e *Entry) {
	for _, v := range w.visitors {
		if v.Row != nil && !e.Has(Skipped) {
			v.Row(w.row, e)
		}
	}
}

func (w *worker) readBatch(b *formats.Batch) error {
	if len(b.Broken) > 0 && !w.chain.Description.ReadsOn {
		return b.Broken[0].Err()
	}
	if w.part.First+b.First+len(b.Records) > compact.MaxRecords {
		return fmt.Errorf("%w: there are more than %d records", formats.ErrLimit, compact.MaxRecords)
	}
	row := w.row
	row.repairs = repairs{}
	for i := range b.Records {
		row.Index = w.part.First + b.First + i
		row.Load(&b.Records[i])
		e := w.chain.AtIndex(row.Index)
		row.entry = e
		if b.First+i < w.part.Repeats {
			e.Flags = Skipped
			continue
		}
		if row.isCaption() {
			e.Flags = Skipped
			message := "The row at " + row.Place() +
				" has no hash, id or time, like a row of totals or units. It was left out."
			row.findings = append(row.findings,
				finding.Finding{Code: finding.NotARecord, Place: row.Place(), Message: message})
			continue
		}
		e.ID = compact.TagOf(row.Role(field.RoleID).Text)
		e.Hash = compact.TagOf(row.Hash())
		e.Link = compact.TagOf(row.Role(field.RoleLink).Text)
		if seq, ok := row.Role(field.RoleSequence).Int(); ok {
			e.Seq, e.Flags = seq, HasSeq
		}
		w.visit(e)
		if e.Has(Skipped) {
			continue
		}
		for field, v := range row.Fields {
			if v != formats.None {
				w.present[field]++
			}
		}
		for _, other := range row.Others {
			if len(w.unlisted) < MaxUnlisted && !slices.ContainsFunc(w.unlisted, func(name string) bool {
				return name == string(other.Name)
			}) {
				w.unlisted = append(w.unlisted, string(other.Name))
			}
		}
	}
	return row.err
}

func (w *worker) revisitBatch(b *formats.Batch, chosen []bool) error {
	if b.First+len(b.Records) > len(chosen) {
		return errors.New("the file changed while it was read")
	}
	w.row.repairs = repairs{}
	for i := range b.Records {
		if index := w.part.First + b.First + i; chosen[b.First+i] {
			w.row.Index, w.row.Position = index, w.chain.Position(index)
			w.row.Load(&b.Records[i])
			w.visit(w.chain.AtIndex(index))
		}
	}
	return w.row.err
}

func (w *worker) commitFirst(b *formats.Batch) error {
	c := w.chain
	c.read, w.part.Count = c.read+len(b.Records), w.part.Count+len(b.Records)
	for field, count := range w.present {
		c.present[field], w.present[field] = c.present[field]+count, 0
	}
	for _, name := range w.unlisted {
		if len(c.Unlisted) < MaxUnlisted && !slices.Contains(c.Unlisted, name) {
			c.Unlisted = append(c.Unlisted, name)
		}
	}
	w.unlisted = w.unlisted[:0]
	for i, count := range w.row.repairs.counts {
		c.repaired[i] += count
	}
	for _, broken := range b.Broken {
		f := finding.Finding{Code: finding.UnreadableLine, Place: fmt.Sprintf("line %d", broken.Line)}
		f.Message = fmt.Sprintf("Line %d is no record: %v.", broken.Line, broken.Cause)
		if broken.Torn {
			f.Code, f.Message = finding.TornLine, fmt.Sprintf("The last line (%d) is cut short.", broken.Line)
		}
		c.add(f)
	}
	return w.commit(b)
}

func (w *worker) commit(*formats.Batch) error {
	if err := w.chain.collect(w.row); err != nil {
		return err
	}
	for _, v := range w.visitors {
		if v.Commit != nil {
			if err := v.Commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Records) collect(row *Row) error {
	for _, f := range row.findings {
		c.chain.add(f)
	}
	row.findings = row.findings[:0]
	return row.err
}
